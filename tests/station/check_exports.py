"""Hands an exported FHIR bundle to an independent validator and a report to a real browser.

Usage: check_exports.py FOLDER PATIENT_ID, where the folder holds fhir.json and report.html and
the ID, which is full of markup, is that of a referred patient.
"""

import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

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


if __name__ == "__main__":
    check_fhir(Path(sys.argv[1], "fhir.json"))
    check_report(Path(sys.argv[1]).resolve(), sys.argv[2])
