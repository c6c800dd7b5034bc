//! Records in the forms that programmes take.
