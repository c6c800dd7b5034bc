"use strict";

// Keeps the doctor's work in localStorage. Each case has its own keys, which are read afresh
// before a change, so that two tabs do not overwrite each other.
function openStore(packet, changedElsewhere) {
  const prefix = `fovea:${packet.office}:`;
  // What the browser would not take. It lasts as long as the tab.
  const unkept = new Map();
  // Counting thousands of cases at each keystroke must not parse them all.
  const cache = new Map();
  let failure = null;

  function read(key) {
    if (unkept.has(key)) return unkept.get(key);
    if (!cache.has(key)) {
      let value = null;
      try {
        value = JSON.parse(localStorage.getItem(prefix + key));
      } catch {
        // A damaged entry counts as absent, and `flush` reports a refusal.
      }
      cache.set(key, isSound(key, value) ? value : null);
    }
    return cache.get(key);
  }

  function isSound(key, value) {
    if (key.startsWith("grade:")) return Rules.isGrade(value);
    return key.startsWith("draft:") ? Rules.isDraft(value) : typeof value === "string";
  }

  function flush() {
    try {
      for (const [key, value] of unkept) {
        if (value === null) localStorage.removeItem(prefix + key);
        else localStorage.setItem(prefix + key, JSON.stringify(value));
        cache.set(key, value);
        unkept.delete(key);
      }
      failure = null;
    } catch (error) {
      failure = error.name === "QuotaExceededError" ? "full" : "refused";
    }
  }

  // In the order given, so a draft outlives a grade that could not be written.
  function write(entries) {
    for (const [key, value] of entries) {
      unkept.delete(key);
      unkept.set(key, value);
    }
    flush();
  }

  // Learns before any work is done whether there is room for some.
  function probe() {
    write([["probe", " ".repeat(2000)]]);
    const found = failure;
    write([["probe", null]]);
    failure ??= found;
  }

  const get = (id) => ({ grade: read(`grade:${id}`), draft: read(`draft:${id}`) });
  const isSaved = (grade) => read(`saved:${grade.case}`) === grade.time;

  // `change` gets a case's grade and draft, and returns those of the two that it replaces.
  function update(id, change) {
    cache.delete(`grade:${id}`);
    cache.delete(`draft:${id}`);
    write(Object.entries(change(structuredClone(get(id)))).map(([part, value]) => [`${part}:${id}`, value]));
  }

  function makeRoom() {
    cache.clear();
    const needed = new Set(packet.cases.map((visit) => visit.case));
    for (const key of Object.keys(localStorage)) {
      if (!key.startsWith(`${prefix}grade:`)) continue;
      const id = key.slice(`${prefix}grade:`.length);
      const { grade, draft } = get(id);
      if (needed.has(id) || draft || !grade || !isSaved(grade)) continue;
      localStorage.removeItem(key);
      localStorage.removeItem(`${prefix}saved:${id}`);
    }
    cache.clear();
    probe();
  }

  let pending;
  addEventListener("storage", ({ key }) => {
    if (key === null) cache.clear();
    else if (key.startsWith(prefix)) cache.delete(key.slice(prefix.length));
    else return;
    // Loading a file in another tab sends thousands of these at once.
    clearTimeout(pending);
    pending = setTimeout(changedElsewhere, 20);
  });
  // A page that the Back button restores has missed those events.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    cache.clear();
    changedElsewhere();
  });
  probe();

  return {
    get,
    update,
    isSaved,
    makeRoom,
    markSaved: (grades) => write(grades.filter((grade) => !isSaved(grade)).map((grade) => [`saved:${grade.case}`, grade.time])),
    grader: () => read("grader"),
    setGrader: (name) => write([["grader", name]]),
    failure: () => failure,
    wouldLoseDraft: () => [...unkept].some(([key, value]) => key.startsWith("draft:") && value),
  };
}
