"""Types into a follow-up sheet in LibreOffice, as a person would, and saves it under another name.

Usage: edit_sheet.py SHEET SAVED ID:HEADING=TEXT...
"""

import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException

FILTERS = {".xlsx": "Calc MS Excel 2007 XML", ".ods": "calc8"}


def connect(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext(
        "com.sun.star.bridge.UnoUrlResolver", local
    )
    for _ in range(600):
        try:
            context = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
            return context.ServiceManager.createInstanceWithContext(
                "com.sun.star.frame.Desktop", context
            )
        except NoConnectException:
            time.sleep(0.2)
    sys.exit("LibreOffice did not start")


def edit(desktop, source, saved, edits):
    hidden = (PropertyValue(Name="Hidden", Value=True),)
    document = desktop.loadComponentFromURL(source.as_uri(), "_blank", 0, hidden)
    sheet = document.Sheets.getByIndex(0)
    used = sheet.createCursor()
    used.gotoEndOfUsedArea(True)
    rows = used.getDataArray()
    headings = rows[1]
    patients = [row[headings.index("ID")] for row in rows]
    for one in edits:
        patient, rest = one.split(":", 1)
        heading, text = rest.split("=", 1)
        sheet.getCellByPosition(
            headings.index(heading), patients.index(patient)
        ).FormulaLocal = text
    document.storeToURL(
        saved.as_uri(), (PropertyValue(Name="FilterName", Value=FILTERS[saved.suffix]),)
    )
    document.close(True)


with tempfile.TemporaryDirectory() as profile:
    pipe = uuid.uuid4().hex
    options = [f"-env:UserInstallation={Path(profile).as_uri()}", f"--accept=pipe,name={pipe};urp;"]
    office = subprocess.Popen(["soffice", "--headless", "--norestore", *options])
    desktop = connect(pipe)
    try:
        edit(desktop, Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
    finally:
        desktop.terminate()
        office.wait()
