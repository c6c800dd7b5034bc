//! Everything that the display can say. `english.toml` has the words.

use fovea_records::SlipWord;
use fovea_screening::triage::Urgency;
use serde::{Deserialize, Serialize};

/// The room that a phrase has on the smallest panel.
#[derive(Clone, Copy)]
pub(super) enum Room {
    /// Beside the icon.
    Headline,
    /// A line of its own.
    Line,
    /// Either, at different times.
    Both,
    /// Beside a number.
    Count,
    /// Beside an eye's mark.
    Letter,
    /// On a slip, or within a line that is checked as a whole.
    Any,
}

macro_rules! phrases {
    ($($room:ident: $($phrase:ident)+,)+) => {
        /// A phrase of the language file, whose key is the variant's name in snake case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[allow(missing_docs, reason = "each is documented by its words in english.toml")]
        pub enum Phrase {
            $($($phrase,)+)+
        }

        impl Phrase {
            pub(super) const ALL: &[(Self, Room)] = &[$($((Self::$phrase, Room::$room),)+)+];
        }
    };
}

phrases! {
    Headline: Ready Working Refer ReferUrgent NoReferral Retake Incomplete WhosePhoto ScanId Saving
        Stopped,
    Both: CardFull CardLow CardFailed CameraLost ClockNotSet SafeToPull NoStick StickFailed
        FreeSpace,
    Headline: Back ItIsRight ItIsLeft SecondOpinion MovePhoto NextPhoto ReferAnyway UndoRefer
        HasNoRight HasNoLeft HasRight HasLeft AddId NewPatient GiveTo NotKnown SaveToStick BackUp
        YesFreeSpace CloseDay YesCloseDay SetClock SetYear SetMonth SetDay SetHour SetMinute,
    Line: ScreeningAid TakePhoto NowRight NowLeft WhichEye PressSelect CheckYearly DiabeticEye
        Glaucoma Cataract Macula OtherDisease NotExamined WorkersChoice NotFundus TooDark TooBright
        Blurred TooLittleRetina TooFewPixels Unclear DiscNotInView Damaged Reconnect CallForHelp,
    Line: MaculaNotInView,
    Line: PhotoWaiting MoreResults AlreadyScreened GreySkipped OpinionAgrees OpinionDiffers ReferralStands
        NoOpinion DayClosed DoNotPull BadId IdInUse NotNow,
    Count: Today CountRefer CountNoReferral CountIncomplete,
    Letter: Right Left,
    // Those from here on came after the first release. New ones go last.
    Both: RecordsDamaged,
    Headline: Choose ReferAnywayUrgent Merge SamePatient ChangeId PhotoIsTheirs,
    Line: NowOther SameEye CheckPhoto IdsDiffer TakenEarlier OtherPerson SeenBefore RosterFaulty
        PhotosMissing,
    Headline: CleanLens,
    Line: ThenPhoto CameraTurned PoorSight,
    Both: PrinterFailed,
    Headline: PatientDetails Age Sex Diabetes AcuityRight AcuityLeft Consent PrintSlip,
    Line: Female Male OtherSex Yes No NotGiven CheckPaper NotFinal NotSealed OfficeUnused,
    Any: Seen SeenEarlier WasUrgent WasReferred,
    Any: SlipTitle SlipCode SeeDoctorSoon SeeDoctor ScreenAgain GoTo ClinicDays AttendBy AttendWithin
        Days BringSlip ReplacesSlip NotDiagnosis Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec,
}

impl From<SlipWord> for Phrase {
    fn from(slip_word: SlipWord) -> Self {
        // The slip's phrases are listed above in the same order, which a test checks.
        Self::ALL[Self::SlipTitle as usize + slip_word as usize].0
    }
}

impl Phrase {
    /// The result of a referral of this urgency, or of none.
    pub(super) fn result(urgency: Option<Urgency>) -> Self {
        match urgency {
            Some(Urgency::Urgent) => Self::ReferUrgent,
            Some(Urgency::Routine) => Self::Refer,
            None => Self::NoReferral,
        }
    }

    /// Whether a language file may have been written before there was such a phrase.
    pub(super) fn is_newer(self) -> bool {
        self >= Self::RecordsDamaged
    }
}
