"use strict";

// The file of grades that goes back to the office.
const Saving = (() => {
  const KIND = "fovea-grades";
  const FORMAT = 1;
  const SIZE_LIMIT = 100e6;

  const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0xedb88320 : crc >>> 1;
    return crc;
  });

  function check(text) {
    let crc = ~0;
    for (const byte of new TextEncoder().encode(text)) crc = CRC_TABLE[(crc ^ byte) & 0xff] ^ (crc >>> 8);
    return (~crc >>> 0).toString(16).padStart(8, "0");
  }

  // Half a surrogate pair would make the office refuse the whole file.
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

  // Returns the file's name.
  function download(packet, grades) {
    const array = `[\n${grades.map((grade) => JSON.stringify(grade, wellFormed)).join(",\n")}\n]`;
    const head = JSON.stringify({ kind: KIND, format: FORMAT, office: packet.office, packet: packet.packet, check: check(array) });
    const link = document.createElement("a");
    link.download = `fovea-grades-${packet.packet}.json`;
    // The address is never revoked, because a "Save as" dialog can stay open for any time.
    link.href = URL.createObjectURL(new Blob([head.slice(0, -1), ',"grades":', array, "}\n"], { type: "application/json" }));
    link.click();
    return link.download;
  }

  function parse(text) {
    try {
      return JSON.parse(text);
    } catch {
      return null;
    }
  }

  // Returns every grade in the file, or throws the reason for taking none.
  async function read(packet, file) {
    const text = file.size > SIZE_LIMIT ? "" : await file.text();
    const whole = parse(text);
    if (whole?.kind !== KIND) throw new Error("This is not a file of Fovea grades, or it is damaged.");
    if (whole.format !== FORMAT) throw new Error("This file comes from another version of Fovea.");
    if (whole.office !== packet.office) throw new Error("These grades belong to another programme.");
    const array = text.slice(text.search(/(?<="grades":)\[/), text.lastIndexOf("]") + 1);
    const grades = check(array) === whole.check ? parse(array) : null;
    if (!Array.isArray(grades) || !grades.every(Rules.isGrade)) {
      throw new Error("This file is damaged, or was changed after it was saved.");
    }
    return grades;
  }

  return { download, read };
})();
