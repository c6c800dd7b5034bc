//! The whole path of one photograph, from bytes to decision.

use std::borrow::Cow;
use std::error::Error;
use std::path::Path;
use std::time::Instant;

use image::RgbImage;

use crate::camera::{Learner, Observation, Profiles};
use crate::capture::{self, Capture, CaptureError, Identity};
use crate::model::{Evidence, Model, Opinion, Pack, PackError, Prediction};
use crate::preprocess::Fundus;
use crate::quality::{Defect, Measures, Quality};
use crate::result::seen_eye;
use crate::triage::Verdict;
use crate::{EyeSource, Screened, Screening};

enum Input<'a> {
    File(Cow<'a, [u8]>),
    Pixels(RgbImage),
}

/// Screens photographs with one pack. Several threads can share it.
///
/// ```
/// use fovea_screening::{Opinion, Screener, triage::Decision};
///
/// let screener = Screener::built_in()?;
/// let decide = |file: &str| screener.screen_file(file.as_ref(), Opinion::WhenUnsure).screening.decision;
/// std::thread::scope(|threads| {
///     threads.spawn(|| assert_eq!(decide("samples/retina.jpg"), Decision::NoReferral));
///     threads.spawn(|| assert_eq!(decide("samples/README.md"), Decision::Error));
/// });
/// # Ok::<(), fovea_screening::model::PackError>(())
/// ```
pub struct Screener {
    model: Model,
    profiles: Profiles,
}

impl Screener {
    /// Readies the pack that is inside the program.
    pub fn built_in() -> Result<Self, PackError> {
        Self::new(Pack::embedded()?)
    }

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

    /// Reads and screens a file. Any failure is a result whose decision is `error`.
    pub fn screen_file(&self, path: &Path, opinion: Opinion) -> Screened {
        match capture::read_file(path) {
            Ok(bytes) => {
                self.screen_corrected(path, Input::File(bytes.into()), opinion, |capture| {
                    self.profiles.correct(capture)
                })
            }
            Err(error) => self.failure(path, &error),
        }
    }

    /// Screens a file's bytes; its `name` may give the patient and eye.
    ///
    /// ```
    /// use fovea_screening::{Eye, Opinion, SAMPLE, Screener};
    ///
    /// let name = "1042_Retina_OS_20270105_093012.jpg".as_ref();
    /// let screened = Screener::built_in()?.screen(name, SAMPLE, Opinion::WhenUnsure);
    /// assert_eq!(screened.screening.patient.as_deref(), Some("1042"));
    /// assert_eq!(screened.screening.eye, Some(Eye::Left));
    /// # Ok::<(), fovea_screening::model::PackError>(())
    /// ```
    pub fn screen(&self, name: &Path, bytes: &[u8], opinion: Opinion) -> Screened {
        self.screen_with_profiles(name, bytes, opinion, &self.profiles)
    }

    /// As [`Self::screen`], with other camera profiles than its own.
    #[doc(hidden)]
    pub fn screen_with_profiles(
        &self,
        name: &Path,
        bytes: &[u8],
        opinion: Opinion,
        profiles: &Profiles,
    ) -> Screened {
        self.screen_corrected(name, Input::File(bytes.into()), opinion, |capture| {
            profiles.correct(capture)
        })
    }

    /// Screens an upright picture that is already in memory, such as a live camera's frame. The
    /// result is that of a PNG of the same pixels, with no file and no patient.
    ///
    /// ```
    /// use fovea_screening::{Opinion, RgbImage, Screener, triage::Decision};
    ///
    /// // Rows from the top, three bytes a pixel. This camera still has its lens cap on.
    /// let frame = RgbImage::from_raw(640, 480, vec![0; 640 * 480 * 3]).unwrap();
    /// let result = Screener::built_in()?.screen_pixels(frame, Opinion::WhenUnsure).screening;
    /// assert_eq!(result.decision, Decision::Retake);
    /// assert!(result.reason.starts_with("too dark"));
    /// # Ok::<(), fovea_screening::model::PackError>(())
    /// ```
    pub fn screen_pixels(&self, pixels: RgbImage, opinion: Opinion) -> Screened {
        self.screen_corrected("".as_ref(), Input::Pixels(pixels), opinion, |capture| {
            self.profiles.correct(capture)
        })
    }

    /// Screens with a learner's profiles, and gives what it could learn from the photograph.
    #[doc(hidden)]
    pub fn screen_to_learn(
        &self,
        name: &Path,
        bytes: &[u8],
        opinion: Opinion,
        learner: &Learner,
    ) -> (Screened, Option<Observation>) {
        let mut observation = None;
        let screened = self.screen_corrected(name, Input::File(bytes.into()), opinion, |capture| {
            observation = learner.correct(capture);
            observation.as_ref()?.profile.clone()
        });
        (screened, observation)
    }

    /// `correct` changes the picture as it was stored, and names the profile that it used.
    fn screen_corrected(
        &self,
        name: &Path,
        input: Input,
        opinion: Opinion,
        mut correct: impl FnMut(&mut Capture) -> Option<String>,
    ) -> Screened {
        let (started, mut profile, mut tagged) = (Instant::now(), None, Identity::default());
        let size = self.pack().manifest.preprocess.size();
        let change = |capture: &mut Capture| {
            profile = correct(capture);
            tagged = std::mem::take(&mut capture.identity);
        };
        let decode = |min_side| match &input {
            Input::File(bytes) => capture::decode_as_stored(bytes, min_side),
            Input::Pixels(pixels) => Capture::of_pixels(pixels, min_side),
        };
        // What little is lit in a dark picture falls into parts, and it needs a retake either way.
        let is_dark = |fundus: &Fundus| {
            Quality::of(&Measures::of(fundus)) == Quality::Unusable(Defect::TooDark)
        };
        let fundus = Fundus::load(size, decode, change).and_then(|fundus| {
            match fundus.is_alone || is_dark(&fundus) {
                true => Ok(fundus),
                false => Err(CaptureError::SeveralPictures("fields on one sheet")),
            }
        });
        // A large file and the networks need not be in memory together.
        drop(input);
        let mut screened = match fundus {
            Ok(fundus) => {
                let (verdict, read) = self.judge(&fundus, opinion);
                let (prediction, evidence) = read.unzip();
                Screened {
                    screening: self.describe(name, tagged, verdict, prediction.as_ref()),
                    photograph: Some(fundus.photograph),
                    prediction,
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
    #[doc(hidden)]
    pub fn failure(&self, name: &Path, cause: &dyn Error) -> Screened {
        Screened {
            screening: self.describe(name, Identity::default(), Verdict::error(cause), None),
            photograph: None,
            prediction: None,
            evidence: Evidence::new(),
        }
    }

    fn judge(
        &self,
        fundus: &Fundus,
        opinion: Opinion,
    ) -> (Verdict, Option<(Prediction, Evidence)>) {
        let quality = Quality::of(&Measures::of(fundus));
        if let Quality::Unusable(defect) = quality {
            return (Verdict::unusable(defect), None);
        }
        let input = self.pack().manifest.preprocess.apply(fundus);
        match self.model.predict(&input, opinion) {
            Ok(read) => (
                Verdict::new(self.pack().manifest.kind, quality, &read.0),
                Some(read),
            ),
            Err(error) => (Verdict::error(&error), None),
        }
    }

    fn describe(
        &self,
        name: &Path,
        tagged: Identity,
        verdict: Verdict,
        prediction: Option<&Prediction>,
    ) -> Screening {
        let named = Identity::from_path(name);
        let prediction = prediction.filter(|_| verdict.findings.is_some());
        let seen = prediction.and_then(|prediction| seen_eye(prediction, verdict.decision));
        // The word may be an initial or a name, or the camera may be turned over: neither can be believed.
        let is_disputed = Identity::laterality(name)
            .is_some_and(|named| named.is_weak && seen.is_some_and(|seen| seen != named.eye));
        let sources = [
            (tagged.eye, EyeSource::Dicom),
            (named.eye.filter(|_| !is_disputed), EyeSource::Name),
            (seen.filter(|_| !is_disputed), EyeSource::Model),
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
            second_opinion: prediction.is_some_and(|prediction| prediction.second_opinion),
            research: self.pack().is_research().then(|| {
                prediction
                    .map(|prediction| prediction.scores.clone())
                    .unwrap_or_default()
            }),
        }
    }
}
