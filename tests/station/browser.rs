//! Headless Chromium, driven through its DevTools pipe.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::os::unix::{ffi::OsStrExt, process::CommandExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);
const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
];

/// One of a browser's tabs.
#[derive(Clone, Default)]
pub struct Tab(String);

/// A browser with a 1366×768 page. Dropping it closes it as a user would.
pub struct Browser {
    child: Child,
    commands: ChildStdin,
    messages: Receiver<Value>,
    events: Vec<Value>,
    log: File,
    calls: u64,
    tab: Tab,
}

impl Browser {
    /// Opens `page`. What the page stores lasts in `profile`.
    pub fn open(profile: &Path, page: &Path) -> Self {
        let log = tempfile::tempfile().unwrap();
        let mut child = Command::new("sh")
            .args([
                "-c",
                r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#,
                "sh",
                "chromium",
            ])
            .args(FLAGS)
            .args(geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.display()))
            .arg("about:blank")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log.try_clone().unwrap())
            .process_group(0)
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            replies
                .split(0)
                .map_while(|bytes| serde_json::from_slice(&bytes.ok()?).ok())
                .try_for_each(|message| sender.send(message))
        });
        let mut browser = Self {
            commands: child.stdin.take().unwrap(),
            child,
            messages,
            events: Vec::new(),
            log,
            calls: 0,
            tab: Tab::default(),
        };
        browser.open_tab(page);
        browser
    }

    /// Opens `page` in a new tab, and returns the tab that was in front.
    pub fn open_tab(&mut self, page: &Path) -> Tab {
        let target = self.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        let session = self.call("Target.attachToTarget", attach);
        let behind = self.switch_to(Tab(session["sessionId"].as_str().unwrap().into()));
        self.call("Page.enable", json!({}));
        self.call("Runtime.enable", json!({}));
        let screen = json!({"width": 1366, "height": 768, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
        self.go_to(page);
        behind
    }

    /// Brings `tab` to the front, and returns the tab that was there.
    pub fn switch_to(&mut self, tab: Tab) -> Tab {
        let behind = std::mem::replace(&mut self.tab, tab);
        self.call("Page.bringToFront", json!({}));
        behind
    }

    /// Leaves for `page`, and returns whether the page that was left warned against it.
    pub fn go_to(&mut self, page: &Path) -> bool {
        let mut url = String::from("file://");
        for &byte in page.canonicalize().unwrap().as_os_str().as_bytes() {
            if byte.is_ascii_alphanumeric() || b"/.-_".contains(&byte) {
                url.push(byte.into());
            } else {
                url += &format!("%{byte:02X}");
            }
        }
        self.eval("window.left = true");
        self.events.clear();
        let reply = self.call("Page.navigate", json!({"url": url}));
        assert!(reply["errorText"].is_null(), "{url}: {reply}");
        self.wait_for("!window.left && document.readyState === 'complete'");
        let warning = |event: &Value| event["params"]["type"] == "beforeunload";
        self.events.iter().any(warning)
    }

    /// Presses keys in turn. They are characters or names, with spaces between: `"0 Space n Enter"`.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split_whitespace() {
            self.key("keyDown", key, false);
            self.key("keyUp", key, false);
        }
    }

    /// Sends one repeat of a key that is being held down.
    pub fn repeat(&mut self, key: &str) {
        self.key("keyDown", key, true);
    }

    fn key(&mut self, kind: &str, name: &str, repeat: bool) {
        let (key, text, number) = match name {
            "Backspace" => (name, "", 8),
            "Tab" => (name, "", 9),
            "Enter" => (name, "\r", 13),
            "Escape" => (name, "", 27),
            "Space" => (" ", " ", 32),
            "PageUp" => (name, "", 33),
            "PageDown" => (name, "", 34),
            "ArrowLeft" => (name, "", 37),
            "ArrowUp" => (name, "", 38),
            "ArrowRight" => (name, "", 39),
            "ArrowDown" => (name, "", 40),
            _ => match name.as_bytes() {
                [byte] if byte.is_ascii_alphanumeric() => (name, name, byte.to_ascii_uppercase()),
                [_] => (name, name, 0),
                _ => panic!("no key is called {name}"),
            },
        };
        let event = json!({
            "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": number, "autoRepeat": repeat,
        });
        self.call("Input.dispatchKeyEvent", event);
    }

    /// Puts text into the field that has the focus.
    pub fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
    }

    /// Clicks the middle of an element with the mouse.
    pub fn click(&mut self, selector: &str) {
        let place = self.eval(&format!(
            "(box => [box.x + box.width / 2, box.y + box.height / 2])\
             (document.querySelector({}).getBoundingClientRect())",
            json!(selector)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            self.mouse(kind, place[0].as_f64().unwrap(), place[1].as_f64().unwrap());
        }
    }

    /// Sends `mousePressed`, `mouseMoved` or `mouseReleased`, for the left button.
    pub fn mouse(&mut self, kind: &str, x: f64, y: f64) {
        let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
        self.call("Input.dispatchMouseEvent", event);
    }

    /// Chooses `file` in a file input.
    pub fn choose_file(&mut self, selector: &str, file: &Path) {
        let expression = format!("document.querySelector({})", json!(selector));
        let input = self.call("Runtime.evaluate", json!({"expression": expression}));
        let choice = json!({"objectId": input["result"]["objectId"], "files": [file]});
        self.call("DOM.setFileInputFiles", choice);
    }

    /// The value of a script, awaited if it is a promise.
    pub fn eval(&mut self, js: &str) -> Value {
        let script = json!({"expression": js, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", script);
        assert!(reply["exceptionDetails"].is_null(), "{js}: {reply}");
        reply["result"]["value"].take()
    }

    /// Waits until an expression is truthy.
    pub fn wait_for(&mut self, js: &str) {
        let deadline = Instant::now() + PATIENCE;
        while self.eval(&format!("Boolean({js})")) != true {
            if Instant::now() > deadline {
                let page = self.eval("document.body.innerText");
                panic!("never true: {js}\nThe page says: {page}");
            }
            thread::sleep(POLL);
        }
    }

    /// Prints the page to a PDF file, on the paper that its style sheet asks for.
    pub fn pdf(&mut self, path: &Path) {
        let options = json!({"preferCSSPageSize": true, "printBackground": true});
        let reply = self.call("Page.printToPDF", options);
        let bytes = BASE64_STANDARD.decode(reply["data"].as_str().unwrap());
        fs::write(path, bytes.unwrap()).unwrap();
    }

    /// Does `action`, and returns the file that it downloads into `folder`.
    pub fn download(&mut self, folder: &Path, action: impl FnOnce(&mut Self)) -> PathBuf {
        fs::create_dir_all(folder).unwrap();
        let folder = folder.canonicalize().unwrap();
        let behaviour = json!({"behavior": "allow", "downloadPath": folder, "eventsEnabled": true});
        self.call("Browser.setDownloadBehavior", behaviour);
        self.events.clear();
        action(self);
        let begun = self.event(|event| event["method"] == "Browser.downloadWillBegin");
        let ended = self.event(|event| {
            event["method"] == "Browser.downloadProgress"
                && event["params"]["state"] != "inProgress"
        });
        assert_eq!(ended["state"], "completed");
        folder.join(begun["suggestedFilename"].as_str().unwrap())
    }

    /// Closes the browser, and waits until it has written its profile.
    pub fn close(mut self) {
        assert!(self.quit(), "Chromium did not close");
    }

    /// Calls any DevTools method, on the tab in front unless it is the browser's own.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        loop {
            let mut message = self.receive(method);
            if message["id"] == id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.calls += 1;
        let mut command = json!({"id": self.calls, "method": method, "params": params});
        if !method.starts_with("Browser.") && !method.starts_with("Target.") {
            command["sessionId"] = json!(self.tab.0);
        }
        // `receive` reports a browser that has gone, with its log.
        let _ = self.commands.write_all(format!("{command}\0").as_bytes());
        self.calls
    }

    fn receive(&mut self, awaited: &str) -> Value {
        let message = self
            .messages
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|error| {
                let mut log = String::new();
                let _ = self
                    .log
                    .rewind()
                    .and_then(|()| self.log.read_to_string(&mut log));
                panic!("no answer from Chromium to {awaited}: {error}\n{log}")
            });
        match message["method"].as_str() {
            Some("Runtime.exceptionThrown") => panic!("the page threw {}", message["params"]),
            // The page stops until its dialog is answered.
            Some("Page.javascriptDialogOpening") => {
                self.send("Page.handleJavaScriptDialog", json!({"accept": true}));
                self.events.push(message.clone());
            }
            Some(_) => self.events.push(message.clone()),
            None => {}
        }
        message
    }

    fn event(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(event) = self.events.iter().find(|event| wanted(event)) {
                return event["params"].clone();
            }
            self.receive("a download");
        }
    }

    fn quit(&mut self) -> bool {
        self.send("Browser.close", json!({}));
        let deadline = Instant::now() + PATIENCE;
        while matches!(self.child.try_wait(), Ok(None)) {
            if Instant::now() > deadline {
                let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
                let _ = self.child.wait();
                return false;
            }
            thread::sleep(POLL);
        }
        true
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.quit();
    }
}
