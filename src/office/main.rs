//! The programme office.
fn main() {}
