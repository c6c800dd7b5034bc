//! The page on which a doctor grades, in a real browser.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::browser::Browser;

/// Answers the page's first question.
pub fn sign_in(browser: &mut Browser, name: &str) {
    browser.wait_for("document.activeElement.id === 'name'");
    browser.type_text(name);
    browser.press("Enter");
}

/// The `case` of the case on show.
pub fn case_on_show(browser: &mut Browser) -> String {
    string(browser, "document.body.dataset.case")
}

/// Grades the case on show from the keyboard, and stays on it: `Enter` goes on.
///
/// `eyes` gives each eye's keys, as in `[("right", "2 m"), ("left", "x c")]`. Eyes that the case
/// lacks are passed over. `outcome` is spelt as in the file, and is confirmed if it is questioned.
pub fn grade(browser: &mut Browser, eyes: &[(&str, &str)], outcome: &str) {
    let photographs =
        "PACKET.cases.find(one => one.case === document.body.dataset.case).photographs";
    let photographs = browser.eval(photographs);
    let mut unseen: Vec<_> = (photographs.as_array().unwrap().iter())
        .map(|photograph| photograph["eye"].as_str().unwrap())
        .collect();
    while !unseen.is_empty() {
        look(browser);
        let side = string(browser, "document.body.dataset.eye");
        unseen.remove(unseen.iter().position(|eye| *eye == side).unwrap());
        if !unseen.contains(&side.as_str()) {
            let keys = eyes.iter().find(|(eye, _)| *eye == side);
            browser.press(
                keys.unwrap_or_else(|| panic!("no keys for the {side} eye"))
                    .1,
            );
        }
        if !unseen.is_empty() {
            browser.press("Space");
        }
    }
    browser.press(match outcome {
        "no_referral" => "n",
        "routine" => "r",
        "urgent" => "u",
        "ungradable" => "p",
        _ => panic!("{outcome} is no outcome"),
    });
    if questioned(browser) {
        browser.press("y");
    }
    assert!(graded(browser), "{}", text(browser, "message"));
}

/// Saves the grades into `folder`, and returns the file.
pub fn save(browser: &mut Browser, folder: &Path) -> PathBuf {
    browser.download(folder, |browser| browser.press("s"))
}

fn string(browser: &mut Browser, js: &str) -> String {
    browser.eval(js).as_str().unwrap().into()
}

fn text(browser: &mut Browser, id: &str) -> String {
    string(
        browser,
        &format!("document.getElementById('{id}').textContent"),
    )
}

fn look(browser: &mut Browser) {
    browser.wait_for("document.body.dataset.picture === 'shown'");
}

fn graded(browser: &mut Browser) -> bool {
    browser.eval("document.body.dataset.graded") == "true"
}

fn questioned(browser: &mut Browser) -> bool {
    browser.eval("document.getElementById('question').open") == true
}

/// Loads a file, and returns what the page says of it.
fn load(browser: &mut Browser, file: &Path) -> String {
    browser.eval("document.getElementById('message').textContent = ''");
    browser.choose_file("#file", file);
    browser.wait_for("/loaded/i.test(document.getElementById('message').textContent)");
    text(browser, "message")
}

const NORMAL: &[(&str, &str)] = &[("right", "0"), ("left", "0")];
const PAIR: &[&str] = &["right", "left"];
const REASON: &str = "<b>lesions</b> & <img src=x>";

fn id(number: usize) -> String {
    format!("{number:016x}")
}

fn eye(retinopathy: Option<u8>, findings: &[&str]) -> Value {
    let mut eye = json!({"gradable": retinopathy.is_some(), "retinopathy": retinopathy});
    for name in ["maculopathy", "glaucoma", "cataract", "amd", "other"] {
        eye[name] = json!(findings.contains(&name));
    }
    eye
}

fn crc32(bytes: &[u8]) -> u32 {
    !bytes.iter().fold(!0, |crc, &byte| {
        (0..8).fold(crc ^ u32::from(byte), |crc, _| {
            (crc >> 1) ^ ((crc & 1) * 0xedb8_8320)
        })
    })
}

/// A doctor's desk: packets, browser profiles and downloads.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a packet whose cases have photographs of these eyes, and returns its page.
    fn packet(&self, name: &str, cases: &[&[&str]]) -> PathBuf {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
        let folder = self.path(name);
        fs::create_dir_all(folder.join("photographs")).unwrap();
        for file in fs::read_dir(repository.join("src/office/review/page")).unwrap() {
            let file = file.unwrap();
            fs::copy(file.path(), folder.join(file.file_name())).unwrap();
        }
        for side in ["right", "left", "unknown"] {
            let photograph = folder.join(format!("photographs/{side}.jpg"));
            fs::copy(repository.join("samples/retina.jpg"), photograph).unwrap();
        }
        let case = |(number, eyes): (usize, &&[&str])| {
            let photograph = |eye| json!({"file": format!("photographs/{eye}.jpg"), "eye": eye});
            json!({
                "case": id(number), "age": 61, "sex": null, "diabetes": true,
                "photographs": eyes.iter().map(photograph).collect::<Value>(),
                "fovea": {"result": "urgent", "reason": REASON},
            })
        };
        let cases: Value = cases.iter().enumerate().map(case).collect();
        let packet = json!({"office": "o1", "packet": name, "made": "2027-01-31", "cases": cases});
        fs::write(
            folder.join("packet.js"),
            format!("const PACKET = {packet};"),
        )
        .unwrap();
        folder.join("index.html")
    }

    fn start(&self, profile: &str, page: &Path) -> Browser {
        let mut browser = Browser::open(&self.path(profile), page);
        sign_in(&mut browser, "Dr Rao");
        look(&mut browser);
        browser
    }

    /// Saves, and returns the grades of a file whose check is right.
    fn saved(&self, browser: &mut Browser) -> Vec<Value> {
        let folder = TempDir::new_in(self.0.path()).unwrap();
        let text = fs::read_to_string(save(browser, folder.path())).unwrap();
        let file: Value = serde_json::from_str(&text).unwrap();
        let array = &text[text.find('[').unwrap()..=text.rfind(']').unwrap()];
        assert_eq!(file["check"], format!("{:08x}", crc32(array.as_bytes())));
        file["grades"].as_array().unwrap().clone()
    }
}

#[test]
#[ignore = "needs Chromium"]
fn slow_the_file_holds_the_finished_grades() {
    assert_eq!(crc32(b"123456789"), 0xcbf4_3926);
    let desk = Desk::new();
    let page = desk.packet("p1", &[&["left", "right", "left"], &["unknown"], PAIR]);
    let browser = &mut Browser::open(&desk.path("profile"), &page);
    browser.press("Space Enter Escape");
    browser.wait_for("document.getElementById('welcome').open");
    sign_in(browser, "डॉ. Rao");
    browser.press("t");
    browser.type_text("\"œil\" ] 👁");
    browser.press("0 n Enter");
    grade(
        browser,
        &[("right", "3 m g a d"), ("left", "c x")],
        "urgent",
    );
    browser.press("Enter");
    grade(browser, &[("unknown", "1")], "no_referral");
    browser.press("Enter");
    look(browser);
    browser.press("0");

    let grades = desk.saved(browser);
    let expected = json!({
        "case": id(0), "grader": "डॉ. Rao", "time": grades[0]["time"],
        "eyes": {
            "right": eye(Some(3), &["maculopathy", "glaucoma", "amd", "other"]),
            "left": eye(None, &["cataract"]),
        },
        "outcome": "urgent", "first_outcome": "urgent", "note": "\"œil\" ] 👁0n",
    });
    assert_eq!(grades.len(), 2);
    assert_eq!(grades[0], expected);
    assert_eq!(grades[1]["eyes"], json!({"unknown": eye(Some(1), &[])}));
    let file = save(browser, &desk.path("downloads"));
    assert!(file.ends_with("fovea-grades-p1.json"));
    let head = r#"{"kind":"fovea-grades","format":1,"office":"o1","packet":"p1","check":""#;
    assert!(fs::read_to_string(file).unwrap().starts_with(head));
}

#[test]
#[ignore = "needs Chromium"]
fn slow_only_an_eye_that_was_seen_gets_a_grade() {
    let desk = Desk::new();
    let page = desk.packet("p1", &[PAIR, &["right", "right"], &["unknown"]]);
    fs::write(desk.path("p1/photographs/unknown.jpg"), "damaged").unwrap();
    let browser = &mut desk.start("profile", &page);
    let left_is_blank =
        |browser: &mut Browser| text(browser, "eyes").ends_with("Left eyenot graded yet");
    browser.press("n 0 0 0 n");
    assert!(left_is_blank(browser) && !graded(browser));

    // In one task, so that the picture cannot load between the two.
    browser.eval(
        "for (const key of ['Space', '0']) document.querySelector(`[data-key='${key}']`).click()",
    );
    look(browser);
    browser.repeat("0");
    assert!(left_is_blank(browser));
    browser.press("0");
    browser.repeat("n");
    browser.repeat("Enter");
    assert!(!graded(browser));
    assert_eq!(case_on_show(browser), id(0));

    browser.press("Enter");
    look(browser);
    browser.press("0");
    assert!(text(browser, "message").contains("every photograph"));
    browser.press("n Enter");
    browser.wait_for("document.body.dataset.picture === 'broken'");
    assert!(text(browser, "picture-problem").contains("missing or damaged"));
    browser.press("0 n x p");
    assert_eq!(text(browser, "progress"), "0 graded, 1 unfinished");
}

#[test]
#[ignore = "needs Chromium"]
fn slow_an_outcome_against_the_findings_is_questioned() {
    let desk = Desk::new();
    let browser = &mut desk.start("profile", &desk.packet("p1", &[&["left"]]));
    for (keys, doubt) in [
        ("2 n", "moderate retinopathy"),
        ("0 m n", "maculopathy"),
        ("m g n", "glaucoma"),
        ("g x n", "No eye"),
        ("0 p", "graded every eye"),
        ("u", "no disease"),
        ("4 r", "proliferative"),
    ] {
        browser.press(keys);
        assert!(
            questioned(browser) && text(browser, "doubt").contains(doubt),
            "{keys}"
        );
        browser.press("n Enter");
        assert!(!questioned(browser) && !graded(browser), "{keys}");
    }
    browser.press("n Escape y");
    assert!(!graded(browser));
    browser.press("n y");
    assert_eq!(desk.saved(browser)[0]["outcome"], "no_referral");
}

#[test]
#[ignore = "needs Chromium"]
fn slow_foveas_answer_comes_after_the_grade_and_as_text() {
    let desk = Desk::new();
    let browser = &mut desk.start("profile", &desk.packet("p1", &[PAIR, PAIR]));
    let hidden = |browser: &mut Browser| {
        let page = string(browser, "document.documentElement.outerHTML");
        !page.contains("lesions")
            && !page.contains("differs")
            && text(browser, "verdict").is_empty()
    };
    assert!(hidden(browser));
    grade(browser, NORMAL, "no_referral");
    let verdict = text(browser, "verdict");
    assert!(verdict.contains("FoveaUrgent referral") && verdict.contains(REASON));
    browser.press("Enter");
    assert!(hidden(browser));

    let inline = "document.head.append(Object.assign(document.createElement('script'), \
                  {textContent: 'window.ran = true'})); window.ran";
    assert_eq!(browser.eval(inline), Value::Null);
    assert_eq!(
        browser.eval("fetch('data:,').then(() => true, () => false)"),
        false
    );
}

#[test]
#[ignore = "needs Chromium"]
fn slow_a_changed_grade_is_later_and_keeps_its_first_outcome() {
    let desk = Desk::new();
    let browser = &mut desk.start("profile", &desk.packet("p1", &[PAIR, PAIR]));
    grade(browser, NORMAL, "no_referral");
    let before = desk.saved(browser);
    browser.eval("Date.now = () => 0");
    browser.press("Enter ,");
    look(browser);
    browser.press("3");
    assert_eq!(desk.saved(browser), before);
    browser.press("Backspace");
    assert!(graded(browser));
    browser.press("4 u");
    assert_eq!(text(browser, "unsaved"), "1 grade not saved to a file");
    let after = &desk.saved(browser)[0];
    assert_eq!(after["eyes"]["right"], eye(Some(4), &[]));
    assert_eq!(after["outcome"], "urgent");
    assert_eq!(after["first_outcome"], "no_referral");
    assert!(after["time"].as_str() > before[0]["time"].as_str());
}

#[test]
#[ignore = "needs Chromium"]
fn slow_nothing_is_lost_when_the_browser_closes() {
    let desk = Desk::new();
    let page = desk.packet("p1", &[PAIR, PAIR]);
    let mut browser = desk.start("profile", &page);
    grade(&mut browser, NORMAL, "no_referral");
    browser.press("Enter");
    look(&mut browser);
    browser.press("2 m t");
    browser.type_text("half a thou");
    browser.close();

    let browser = &mut Browser::open(&desk.path("profile"), &page);
    assert_eq!(case_on_show(browser), id(1));
    look(browser);
    browser.press("0 r");
    assert_eq!(text(browser, "unsaved"), "2 grades not saved to a file");
    assert!(browser.go_to(&page), "no warning of unsaved grades");
    let grades = desk.saved(browser);
    assert_eq!(grades[1]["eyes"]["right"], eye(Some(2), &["maculopathy"]));
    assert_eq!(grades[1]["note"], "half a thou");

    // The second case has lost an eye, so its grade no longer fits.
    assert!(!browser.go_to(&desk.packet("p2", &[PAIR, &["left"], PAIR])));
    assert_eq!(case_on_show(browser), id(1));
    assert_eq!(desk.saved(browser), grades[..1]);
}

#[test]
#[ignore = "needs Chromium"]
fn slow_two_tabs_keep_each_others_work() {
    let desk = Desk::new();
    let page = desk.packet("p1", &[PAIR, PAIR]);
    let browser = &mut desk.start("profile", &page);
    let first = browser.open_tab(&page);
    look(browser);
    browser.press("c .");
    grade(browser, NORMAL, "no_referral");
    let second = browser.switch_to(first);
    browser
        .wait_for("document.getElementById('progress').textContent === '1 graded, 1 unfinished'");
    grade(browser, NORMAL, "routine");
    browser.switch_to(second);
    browser.wait_for("document.getElementById('progress').textContent === '2 graded'");
    assert_eq!(
        desk.saved(browser)[0]["eyes"]["right"],
        eye(Some(0), &["cataract"])
    );
}

#[test]
#[ignore = "needs Chromium"]
fn slow_storage_that_is_full_or_refused_is_reported() {
    let desk = Desk::new();
    let browser = &mut desk.start("profile", &desk.packet("p1", &[PAIR; 3]));
    for length in [0, 1200, 1200] {
        grade(browser, NORMAL, "no_referral");
        browser.press("t");
        browser.type_text(&"a".repeat(length));
        browser.press("Enter Enter");
    }
    assert_eq!(desk.saved(browser)[2]["note"], "a".repeat(1000));
    browser.eval(
        "for (let size = 1 << 23; size; size >>= 1) \
         try { localStorage.setItem(size, 'x'.repeat(size)) } catch {}",
    );
    let page = desk.packet("p2", &[&["right", "left", "unknown"]]);
    browser.go_to(&page);
    assert!(text(browser, "storage").contains("storage is full"));
    grade(
        browser,
        &[("right", "x"), ("left", "x"), ("unknown", "x")],
        "ungradable",
    );
    browser.click("#make-room");
    assert_eq!(text(browser, "storage-problem"), "");
    assert_eq!(
        browser.eval("Object.keys(localStorage).filter(key => /:grade:/.test(key)).length"),
        1
    );
    browser.go_to(&page);
    assert!(graded(browser));

    let refuse = "Object.defineProperty(window, 'localStorage', \
                  {get() { throw new DOMException('', 'SecurityError') }})";
    browser.call(
        "Page.addScriptToEvaluateOnNewDocument",
        json!({"source": refuse}),
    );
    browser.go_to(&page);
    assert!(text(browser, "storage").contains("refuses to keep"));
    sign_in(browser, "AB");
    grade(
        browser,
        &[("right", "0"), ("left", "0"), ("unknown", "0")],
        "no_referral",
    );
    assert_eq!(desk.saved(browser)[0]["grader"], "AB");
}

#[test]
#[ignore = "needs Chromium"]
fn slow_a_saved_file_goes_on_at_another_computer() {
    let desk = Desk::new();
    let page = desk.packet("p1", &[PAIR, PAIR]);
    let mut browser = desk.start("clinic", &page);
    grade(&mut browser, &[("right", "2"), ("left", "0")], "routine");
    let file = save(&mut browser, &desk.path("stick"));
    browser.close();

    let browser = &mut desk.start("home", &page);
    let good = fs::read_to_string(&file).unwrap();
    for (bad, reason) in [
        (good.replace("routine", "urgent"), "was changed"),
        (good.replace("\"o1\"", "\"o2\""), "another programme"),
        (
            good.replace("\"format\":1", "\"format\":2"),
            "another version",
        ),
        (good[..good.len() / 2].into(), "damaged"),
    ] {
        fs::write(desk.path("bad.json"), bad).unwrap();
        assert!(
            load(browser, &desk.path("bad.json")).contains(reason),
            "{reason}"
        );
        assert_eq!(text(browser, "progress"), "0 graded");
    }
    assert_eq!(load(browser, &file), "Loaded 1 grade.");
    assert_eq!(case_on_show(browser), id(1));
    assert_eq!(text(browser, "unsaved"), "0 grades not saved to a file");
    assert_eq!(
        fs::read_to_string(save(browser, &desk.path("again"))).unwrap(),
        good
    );

    browser.press(",");
    look(browser);
    browser.press("u");
    assert!(text(browser, "doubt").contains("replaces"));
    browser.press("y");
    assert!(load(browser, &file).starts_with("Loaded 0 grades."));
    assert_eq!(text(browser, "unsaved"), "1 grade not saved to a file");
    assert_eq!(desk.saved(browser)[0]["outcome"], "urgent");
}

#[test]
#[ignore = "needs Chromium"]
fn slow_the_mouse_grades_and_the_picture_moves() {
    let desk = Desk::new();
    let browser = &mut desk.start("profile", &desk.packet("p1", &[PAIR; 3000]));
    let measure = |browser: &mut Browser, what: &str| {
        let js = format!("document.querySelector('#stage img').getBoundingClientRect().{what}");
        browser.eval(&js).as_f64().unwrap()
    };
    let whole = measure(browser, "width");
    browser.press("+ + +");
    assert!(measure(browser, "width") > 3.0 * whole);
    let left = measure(browser, "left");
    browser.press("ArrowRight");
    let panned = measure(browser, "left");
    assert!(panned < left);
    browser.mouse("mousePressed", 400.0, 400.0);
    browser.mouse("mouseMoved", 450.0, 400.0);
    browser.mouse("mouseReleased", 450.0, 400.0);
    assert!((measure(browser, "left") - panned - 50.0).abs() < 1.0);
    browser.press("z");
    assert_eq!(measure(browser, "width"), whole);
    browser.click("#red-free");
    assert!(string(browser, "document.getElementById('stage').style.filter").contains("green"));

    browser.click("[data-key='1']");
    browser.click("#eyes [data-value=left]");
    look(browser);
    for key in ["0", "g", "r"] {
        browser.click(&format!("[data-key='{key}']"));
    }
    browser.press("Enter");
    assert_eq!(case_on_show(browser), id(1));
    browser.click("#position");
    browser.press("3 0 0 0 Enter");
    assert_eq!(case_on_show(browser), id(2999));
    browser.press("Enter");
    assert_eq!(case_on_show(browser), id(1));
    let eyes = json!({"right": eye(Some(1), &[]), "left": eye(Some(0), &["glaucoma"])});
    assert_eq!(desk.saved(browser)[0]["eyes"], eyes);
}
