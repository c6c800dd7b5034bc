//! A name pattern on the first line, a file's path on the second, and its neighbours on the rest.
#![no_main]

mod common;
/// The station keeps its patterns private, so their source is compiled here.
#[path = "../../src/fovea/station"]
mod station {
    #[path = "intake/names.rs"]
    mod names;
    mod pattern;

    use std::path::Path;

    use fovea::capture::Identity;

    pub fn read(pattern: &str, file: &str, neighbours: &[&str]) {
        let patterns = Vec::from_iter(pattern::Pattern::try_from(pattern.to_owned()));
        let path = Path::new(file);
        let exported = Identity::patient_of_export(file, neighbours);
        let mut screening = crate::common::screening(file, "refer");

        names::identify(
            &mut screening,
            &Default::default(),
            &patterns,
            path,
            exported.as_deref(),
        );
        if let Some(patient) = screening.patient {
            assert!(file.contains(&patient), "{patient:?} is made up");
            assert!(
                patient.contains(char::is_alphanumeric),
                "{patient:?} is blank"
            );
        }
        assert!(names::study_name(&patterns, path).is_none_or(|study| file.contains(&study)));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if let [pattern, file, ref neighbours @ ..] = text.lines().collect::<Vec<_>>()[..] {
        station::read(pattern, file, neighbours);
    }
});
