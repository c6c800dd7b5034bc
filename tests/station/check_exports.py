"""Hands exports to outside tools: a FHIR validator, a real browser, and the manual's curl command.

Usage: check_exports.py FOLDER PATIENT_ID, where the folder holds fhir.json, report.html and
dhis2.json, and the ID, which is full of markup, is that of a referred patient.
"""

import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

# Runs in a page of our own and reads the report, unchanged, from a frame.
PROBE = """<iframe src="report.html" width="1000" height="800"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = encodeURIComponent(JSON.stringify({
    title: page.title,
    referred: all("#referrals td:first-child a").map((link) => link.textContent),
    active: all("script, [onerror], td b").length,
    pictures: all("img").map((picture) => picture.naturalWidth),
    fetched: frames[0].performance.getEntriesByType("resource").length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    slips: all(".slip").length,
  }));
};
</script>"""


def check_codes(element: Any) -> None:
    """The models know each list of codes but do not enforce it. A "+" marks a partial list."""
    for name, field in getattr(element, "__fields__", {}).items():
        value, codes = getattr(element, name), field.field_info.extra.get("enum_values", ["+"])
        for item in value if isinstance(value, list) else [value]:
            assert item is None or item in codes or "+" in codes, (name, item)
            check_codes(item)


def check_fhir(path: Path) -> None:
    """Validates against the R4 (4.0.1) models."""
    resources = importlib.import_module("fhir.resources")
    assert resources.__fhir_version__ == "4.0.1", resources.__fhir_version__
    bundle = resources.construct_fhir_element("Bundle", json.loads(path.read_text("utf-8")))
    check_codes(bundle)
    kinds = {entry.resource.resource_type for entry in bundle.entry if entry.resource}
    assert kinds == {"Patient", "Device", "Observation", "DiagnosticReport", "ServiceRequest"}
    print(f"FHIR {resources.__fhir_version__}: {len(bundle.entry)} entries are valid")


def chromium(*arguments: str) -> str:
    """Runs the browser with no profile and no traffic of its own."""
    browser = shutil.which("chromium") or sys.exit("install chromium")
    with tempfile.TemporaryDirectory() as profile:
        command = [
            browser,
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            f"--user-data-dir={profile}",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            *arguments,
        ]
        return subprocess.run(
            command, capture_output=True, check=True, text=True, timeout=120
        ).stdout


def printed_pages(page: Path) -> int:
    printed = page.with_suffix(".pdf")
    chromium(f"--print-to-pdf={printed}", page.as_uri())
    return printed.read_bytes().count(b"/Type /Page\n")


def check_report(folder: Path, patient: str) -> None:
    """Checks that the ID shows as typed, nothing runs or is fetched, and each slip has a page."""
    probe, report, lists = (folder / f"{name}.html" for name in ("probe", "report", "lists"))
    probe.write_text(PROBE)
    dom = chromium("--allow-file-access-from-files", "--dump-dom", probe.as_uri())
    page: dict[str, Any] = json.loads(unquote(dom.split("<pre>")[1].split("</pre>")[0]))
    assert f"#2 {patient}" in page["referred"], page
    assert page["title"] == "Eye screening report" and page["active"] == 0, page
    assert page["pictures"] and all(page["pictures"]) and page["fetched"] == 0, page
    assert not page["overflows"], page
    lists.write_bytes(report.read_bytes() + b"<style>.slip { display: none }</style>")
    pages = printed_pages(report)
    assert pages == printed_pages(lists) + page["slips"], pages
    print(
        f"Chromium: the ID is text, {len(page['pictures'])} photographs show, {pages} pages print"
    )


class Tracker(BaseHTTPRequestHandler):
    """Answers as DHIS2's tracker importer does. The address says what becomes of the events."""

    def do_POST(self) -> None:
        events = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["events"]
        url = urlsplit(self.path)
        fate, endpoint = url.path[1:].split("/", 1)
        assert endpoint == "api/tracker" and self.headers["Authorization"]
        assert self.headers["Content-Type"] == "application/json"
        report: dict[str, Any]
        if fate == "moved":
            status, report = 301, {}
        elif parse_qs(url.query).get("async") != ["false"]:
            status, report = 200, {"status": "OK", "message": "Tracker job added"}
        elif fate == "rejected":
            errors = [{"errorCode": "E1011", "uid": event["event"]} for event in events]
            status, report = 409, {"status": "ERROR", "validationReport": {"errorReports": errors}}
        else:
            status, report = 200, {"status": "OK", "stats": {"created": len(events)}}
        self.send_response(status)
        if fate == "moved":
            self.send_header("Location", "/")
        self.end_headers()
        self.wfile.write(json.dumps(report).encode())

    def log_message(self, *_: Any) -> None:
        pass


def check_dhis2(folder: Path) -> None:
    """Checks that the manual's command succeeds only if the events were imported."""
    manual = (Path(__file__).resolve().parents[2] / "docs/records.md").read_text("utf-8")
    (command,) = re.findall(r"^    curl (?:.*\\\n)*.*/api/tracker.*", manual, re.MULTILINE)
    with HTTPServer(("127.0.0.1", 0), Tracker) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for fate, shown in [("imported", "created"), ("rejected", "E1011"), ("moved", "redirect")]:
            settings = {
                "PATH": os.environ["PATH"],
                "DHIS2_URL": f"http://127.0.0.1:{server.server_port}/{fate}",
                "DHIS2_USER": "test:test",
            }
            sent = subprocess.run(
                ["sh", "-c", command],
                capture_output=True,
                check=False,
                cwd=folder,
                env=settings,
                text=True,
                timeout=60,
            )
            assert (sent.returncode == 0) == (fate == "imported"), (fate, sent)
            assert shown in sent.stdout + sent.stderr, (fate, sent)
        server.shutdown()
    print("DHIS2: the manual's command fails unless the events are imported")


if __name__ == "__main__":
    check_dhis2(Path(sys.argv[1]))
    check_fhir(Path(sys.argv[1], "fhir.json"))
    check_report(Path(sys.argv[1]).resolve(), sys.argv[2])
