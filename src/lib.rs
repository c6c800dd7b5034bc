//! Offline screening of fundus photographs for blinding eye disease.
