//! `system/keep-time`, on a mock of sysfs and of the programs that set clocks.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

/// What it sets, when the system's time is 1800000000 and `rtc1` has this reading.
fn keep_time(reading: Option<&str>, is_synchronised: bool) -> String {
    let root = tempfile::tempdir().unwrap();
    let put = |path: &str, text: &str| {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    };
    put(
        "bin/date",
        "#!/bin/sh\n[ $1 = +%s ] && echo 1800000000 || echo system $2",
    );
    // The path has only this folder, so the real `date` is out of reach.
    put("bin/cat", "#!/bin/sh\nexec /bin/cat $1");
    put("bin/perl", "#!/bin/sh\necho clock ${3##*/}");
    if let Some(reading) = reading {
        put("sys/class/rtc/rtc1/since_epoch", reading);
    }
    if is_synchronised {
        put("run/systemd/timesync/synchronized", "");
    }
    let output = Command::new("/bin/sh")
        .args(["system/keep-time", "rtc1"])
        .arg(root.path())
        .env("PATH", root.path().join("bin"))
        .output();
    let output = output.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

#[test]
fn a_running_clock_sets_the_system_and_a_time_server_sets_the_clock() {
    assert_eq!(keep_time(Some("1800050000\n"), false), "system @1800050000");
    assert_eq!(keep_time(Some("946684800\n"), false), "", "a flat battery");
    assert_eq!(keep_time(None, false), "", "a clock that was never set");
    assert_eq!(keep_time(Some("1800050000\n"), true), "clock rtc1");
    assert_eq!(keep_time(None, true), "clock rtc1");
}
