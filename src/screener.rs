//! The whole path of one photograph, from bytes to decision.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::time::Instant;

use image::RgbImage;
use serde::{Deserialize, Serialize};

use crate::camera::{Glimpse, Learner, Profiles};
use crate::capture::{self, Capture, Identity};
use crate::explain::Evidence;
use crate::model::{Model, Opinion, Pack, PackError, Reading, Signal};
use crate::preprocess::Fundus;
use crate::quality::{Defect, Measures, Quality};
use crate::triage::{Decision, Findings, Score, Urgency, Verdict};
use crate::{Eye, EyeSource};

/// The network names the eye only when it is at least this sure.
const EYE_CONFIDENCE: f32 = 0.9;

/// The result for one photograph: a line of `fovea screen --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screening {
    /// The file's path.
    pub file: String,
    /// What to do.
    pub decision: Decision,
    /// How soon, for a referral.
    pub urgency: Option<Urgency>,
    /// Why, in plain words.
    pub reason: String,
    /// The patient's ID, from a DICOM tag or the file's name.
    pub patient: Option<String>,
    /// The eye.
    pub eye: Option<Eye>,
    /// What named the eye.
    pub eye_source: Option<EyeSource>,
    /// The pack's [ID](Pack::id).
    pub model: String,
    /// The [ID](crate::camera::Profile::id) of the camera profile, if one was used.
    #[serde(default)]
    pub camera_profile: Option<String>,
    /// How long screening took, in milliseconds.
    pub ms: f64,
    /// The scores, unless the photograph is unusable.
    pub findings: Option<Findings>,
    /// What is wrong with the photograph, even if it was referred.
    pub defect: Option<Defect>,
    /// Whether the second network had a say.
    pub second_opinion: bool,
    /// Only from a research pack, whose decision is not for patients: the score of each class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub research: Option<BTreeMap<String, Score>>,
}

/// A result and the picture that it came from.
#[derive(Clone, Debug)]
pub struct Screened {
    /// The result.
    pub screening: Screening,
    /// The cropped field in its own colours, if the file could be decoded.
    pub photograph: Option<RgbImage>,
    /// Every score behind the result, if the networks ran.
    pub reading: Option<Reading>,
    /// Where in `photograph` the networks found what they did. Empty if they give no maps.
    pub evidence: Evidence,
}

impl Screened {
    /// The photograph, unless it is unusable or shows no retina.
    pub fn retina(&self) -> Option<&RgbImage> {
        self.screening
            .findings
            .as_ref()
            .and(self.photograph.as_ref())
    }

    /// The eye that the network sees, whatever the file says.
    pub fn seen_eye(&self) -> Option<Eye> {
        seen_eye(self.reading.as_ref()?, self.screening.decision)
    }

    /// The eye that the file names and the one that the network sees, if both are known.
    pub fn sides(&self) -> Option<[Eye; 2]> {
        let is_named = self.screening.eye_source? != EyeSource::Model;
        is_named.then_some([self.screening.eye?, self.seen_eye()?])
    }

    /// The scores that the result reports: its findings, or a research pack's classes.
    pub fn reported(&self) -> Vec<(&str, Score)> {
        let Screening {
            findings, research, ..
        } = &self.screening;
        if let Some(classes) = research {
            let is_class = |name: &&String| !Signal::is_named(name);
            let names = classes.keys().filter(is_class);
            return names.map(|name| (name.as_str(), classes[name])).collect();
        }
        let findings = findings.iter().flatten();
        findings
            .filter_map(|(finding, score)| Some((finding.name(), (*score)?)))
            .collect()
    }
}

/// Screens photographs with one pack. Several threads can share it.
pub struct Screener {
    model: Model,
    profiles: Profiles,
}

impl Screener {
    /// Readies a pack.
    pub fn new(pack: Pack) -> Result<Self, PackError> {
        Ok(Self {
            model: Model::load(pack)?,
            profiles: Profiles::default(),
        })
    }

    /// Corrects each photograph from one of these cameras before it is read.
    pub fn with_profiles(self, profiles: Profiles) -> Self {
        Self { profiles, ..self }
    }

    /// The pack in use.
    pub fn pack(&self) -> &Pack {
        self.model.pack()
    }

    /// Reads and screens a file. Any failure is a result with [`Decision::Error`].
    pub fn screen_file(&self, path: &Path, opinion: Opinion) -> Screened {
        match capture::read_file(path) {
            Ok(bytes) => self.screen(path, &bytes, opinion),
            Err(error) => self.failure(path, &error),
        }
    }

    /// Screens a file's bytes; its `name` may give the patient and eye.
    pub fn screen(&self, name: &Path, bytes: &[u8], opinion: Opinion) -> Screened {
        self.screen_corrected(name, bytes, opinion, |capture| {
            self.profiles.correct(capture)
        })
    }

    /// Screens with a learner's profiles, and gives what it could learn from the photograph.
    pub fn screen_to_learn(
        &self,
        name: &Path,
        bytes: &[u8],
        opinion: Opinion,
        learner: &Learner,
    ) -> (Screened, Option<Glimpse>) {
        let mut glimpse = None;
        let screened = self.screen_corrected(name, bytes, opinion, |capture| {
            glimpse = learner.correct(capture);
            glimpse.as_ref()?.profile.clone()
        });
        (screened, glimpse)
    }

    /// `correct` changes the picture as it was stored, and names the profile that it used.
    pub(crate) fn screen_corrected(
        &self,
        name: &Path,
        bytes: &[u8],
        opinion: Opinion,
        mut correct: impl FnMut(&mut Capture) -> Option<String>,
    ) -> Screened {
        let (started, mut profile) = (Instant::now(), None);
        let size = self.pack().manifest.preprocess.size();
        let mut screened =
            match Fundus::read_with(bytes, size, |capture| profile = correct(capture)) {
                Ok(fundus) => {
                    let (verdict, read) = self.judge(&fundus, opinion);
                    let (reading, evidence) = read.unzip();
                    let screening = self.describe(name, fundus.identity, verdict, reading.as_ref());
                    Screened {
                        screening,
                        photograph: Some(fundus.photograph),
                        reading,
                        evidence: evidence.unwrap_or_default(),
                    }
                }
                Err(error) => self.failure(name, &error),
            };
        screened.screening.camera_profile = profile;
        screened.screening.ms = started.elapsed().as_micros() as f64 / 1000.0;
        screened
    }

    /// The result for a file that could not be screened.
    pub fn failure(&self, name: &Path, cause: &dyn Error) -> Screened {
        Screened {
            screening: self.describe(name, Identity::default(), Verdict::error(cause), None),
            photograph: None,
            reading: None,
            evidence: Evidence::new(),
        }
    }

    fn judge(&self, fundus: &Fundus, opinion: Opinion) -> (Verdict, Option<(Reading, Evidence)>) {
        let quality = Quality::of(&Measures::of(fundus));
        if let Quality::Unusable(defect) = quality {
            return (Verdict::unusable(defect), None);
        }
        let input = self.pack().manifest.preprocess.apply(fundus);
        match self.model.read(&input, opinion) {
            Ok(read) => (Verdict::new(quality, &read.0), Some(read)),
            Err(error) => (Verdict::error(&error), None),
        }
    }

    fn describe(
        &self,
        name: &Path,
        tagged: Identity,
        verdict: Verdict,
        reading: Option<&Reading>,
    ) -> Screening {
        let named = Identity::from_path(name);
        let reading = reading.filter(|_| verdict.findings.is_some());
        let seen = reading.and_then(|reading| seen_eye(reading, verdict.decision));
        let sources = [
            (tagged.eye, EyeSource::Dicom),
            (named.eye, EyeSource::Name),
            (seen, EyeSource::Model),
        ];
        let (eye, eye_source) = sources
            .into_iter()
            .find_map(|(eye, source)| Some((eye?, source)))
            .unzip();
        Screening {
            file: name.to_string_lossy().into_owned(),
            decision: verdict.decision,
            urgency: verdict.urgency,
            reason: verdict.reason,
            patient: tagged.patient.or(named.patient),
            eye,
            eye_source,
            model: self.pack().id(),
            camera_profile: None,
            ms: 0.0,
            findings: verdict.findings,
            defect: verdict.defect,
            second_opinion: reading.is_some_and(|reading| reading.second_opinion),
            research: self.pack().is_research().then(|| {
                reading
                    .map(|reading| reading.scores.clone())
                    .unwrap_or_default()
            }),
        }
    }
}

/// The disc's side is what tells the eyes apart, and a poor photograph may not show it.
fn seen_eye(reading: &Reading, decision: Decision) -> Option<Eye> {
    let is_read = matches!(decision, Decision::Refer | Decision::NoReferral);
    let right = reading
        .signal(Signal::RightEye)
        .filter(|_| is_read)?
        .probability;
    let sides = [(Eye::Right, right), (Eye::Left, 1.0 - right)];
    sides
        .into_iter()
        .find(|side| side.1 >= EYE_CONFIDENCE)
        .map(|side| side.0)
}
