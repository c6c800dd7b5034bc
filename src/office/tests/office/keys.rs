//! The office's key.

use std::fs;

use crate::desk::Desk;

#[test]
fn a_key_is_never_replaced_and_comes_back_from_its_copy() {
    let desk = Desk(tempfile::tempdir().unwrap());
    desk.fails(
        "init --data office --recovery office/copy.txt",
        "would be lost with it",
    );
    desk.succeeds("init --data office");
    let key = fs::read(desk.path("office/office.key")).unwrap();
    desk.fails(
        "init --data office --recovery other.txt",
        "has its key already",
    );
    desk.fails("init --data second", "may be another key");
    desk.succeeds("init --data second --recovery other.txt");
    let reminds = || {
        let output = desk.command("joins --data office").output().unwrap();
        String::from_utf8_lossy(&output.stderr).contains("check-key")
    };
    desk.fails(
        "check-key --data office other.txt",
        "that is the key of office",
    );
    assert!(reminds());
    desk.succeeds("check-key --data office fovea-recovery-key.txt");
    assert!(!reminds());

    fs::remove_file(desk.path("office/office.key")).unwrap();
    desk.fails(
        "init --data office --recovery third.txt",
        "whose key is missing",
    );
    desk.fails(
        "init --data office --from other.txt",
        "whose key is missing",
    );
    fs::write(desk.path("typed.txt"), key.to_ascii_lowercase()).unwrap();
    desk.succeeds("init --data office --from typed.txt");
    assert_eq!(fs::read(desk.path("office/office.key")).unwrap(), key);
}
