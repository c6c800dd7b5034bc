//! Keeps the code's dependencies pointing one way.

mod modules;

use std::path::Path;
use std::process::Command;

use modules::Crate;
use serde_json::Value;

fn cargo(arguments: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn read(root: &str) -> Crate {
    let folder = Path::new(root).parent().unwrap();
    Crate::read(&std::fs::read_to_string(root).unwrap(), folder)
}

#[test]
fn no_modules_use_each_other() {
    let workspace: Value =
        serde_json::from_str(&cargo("metadata --no-deps --format-version 1")).unwrap();
    let packages = workspace["packages"].as_array().unwrap().iter();
    let targets = packages.flat_map(|package| package["targets"].as_array().unwrap());
    let roots = targets.filter(|target| target["kind"][0] == "lib" || target["kind"][0] == "bin");
    let roots = Vec::from_iter(roots.map(|target| target["src_path"].as_str().unwrap()));
    assert!(roots.len() > 2);
    for root in roots {
        assert_eq!(read(root).cycles(), [""; 0], "in {root}");
    }
}

#[test]
fn a_cycle_is_found_through_re_exports_and_children() {
    let source = "
        pub use a::A;
        mod a { pub struct A; mod child { use crate::b::{self, B}; } }
        mod b { pub struct B; fn f() { super::c::g() } }
        mod c { use crate::A as Renamed; pub fn g() {} }
        mod d { use crate::A; }";
    let cycles = Crate::read(source, Path::new("")).cycles();
    assert_eq!(cycles, ["a -> b", "b -> c", "c -> a"]);
}

#[test]
fn no_stage_uses_one_that_the_architecture_page_puts_later() {
    let page = include_str!("../../docs/architecture.md");
    let diagram = page
        .lines()
        .find(|line| line.contains("capture →"))
        .unwrap();
    let stages = Vec::from_iter(diagram.split('→').map(str::trim));
    let place = |module: &[String]| stages.iter().position(|stage| module == [*stage]);
    let uses = read("src/screening/lib.rs").uses();
    let places = uses
        .iter()
        .filter_map(|(user, used)| place(user).zip(place(used)));
    let places = Vec::from_iter(places);
    assert!(places.len() > 2);
    for (user, used) in places {
        assert!(used < user, "{} uses {}", stages[user], stages[used]);
    }
}

#[test]
fn each_library_links_only_its_own_kind_of_crate() {
    let devices = ["embedded-graphics", "evdev", "fovea-board", "serialport"];
    for (library, unwanted) in [
        ("fovea-screening", ["clap", "rusqlite", "tract-onnx"]),
        ("fovea-records", ["clap", "notify", "tract-onnx"]),
        ("fovea-office", ["notify", "smartcore", "tract-onnx"]),
        ("fovea-lab-core", ["notify", "rusqlite", "smartcore"]),
    ] {
        let tree = cargo(&format!(
            "tree --offline -p {library} -e normal --prefix none"
        ));
        let linked = Vec::from_iter(tree.lines().filter_map(|line| line.split(' ').next()));
        assert!(linked.contains(&"fovea-int8"), "{tree}");
        for name in devices.iter().chain(&unwanted) {
            assert!(!linked.contains(name), "{library} links {name}");
        }
    }
}
