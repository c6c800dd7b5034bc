"use strict";

// The case on show, and what the doctor can do to it.
(() => {
  const $ = (id) => document.getElementById(id);
  const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const FOVEA_RESULTS = { ...Rules.OUTCOMES, incomplete: "No answer" };

  if (typeof PACKET === "undefined") return;
  const { cases } = PACKET;
  if (cases.length === 0) {
    $("not-started").textContent = "This packet has no cases to grade.";
    return;
  }

  const store = openStore(PACKET, render);
  const viewer = openViewer($("stage"), () => {
    if (viewer.state() === "shown") seen.add(photograph);
    if (viewer.state() === "broken") broken.add(photograph);
    else broken.delete(photograph);
    render();
  });
  const seen = new Set();
  const broken = new Set();
  let position, visit, photograph;
  // The outcome being questioned, and the eyes that it was given for.
  let questioned = null;

  const photographsOf = (visit) => Rules.sidesOf(visit).flatMap((side) => visit.photographs.filter(({ eye }) => eye === side));
  const ofThisEye = () => visit.photographs.filter(({ eye }) => eye === photograph.eye);
  const ungradedSide = (eyes) => Rules.sidesOf(visit).find((side) => eyes[side].gradable === null);
  const say = (text) => ($("message").textContent = text);

  // A finished grade stands until the draft that changes it has an outcome too.
  function workOn(visit, stored = store.get(visit.case)) {
    const [grade, draft] = [stored.grade, stored.draft].map((work) => (work && Rules.fits(work, visit) ? work : null));
    return { grade, draft, done: grade !== null && draft === null };
  }

  function current(stored) {
    const work = workOn(visit, stored);
    const { eyes, note } = work.draft ?? work.grade ?? { eyes: Rules.blankEyes(visit), note: "" };
    return { ...work, eyes, note };
  }

  const finishedGrades = () => cases.map((visit) => workOn(visit).grade).filter(Boolean);
  const unsavedCount = () => finishedGrades().filter((grade) => !store.isSaved(grade)).length;
  const draftCount = () => cases.filter((visit) => workOn(visit).draft).length;

  function showCase(index) {
    position = index;
    visit = cases[index];
    $("position").value = index + 1;
    $("eyes").replaceChildren(
      ...Rules.sidesOf(visit).map((side) => {
        const button = element("button", element("strong", Rules.EYES[side]), element("span"));
        Object.assign(button.dataset, { action: "eye", value: side });
        return button;
      }),
    );
    viewer.setRedFree(false);
    const side = ungradedSide(current().eyes);
    showPhotograph(photographsOf(visit).find(({ eye }) => !side || eye === side));
  }

  function showPhotograph(next) {
    photograph = next;
    const all = photographsOf(visit);
    const following = all[all.indexOf(next) + 1] ?? photographsOf(cases[position + 1] ?? visit)[0];
    viewer.show(next.file, following.file);
    say("");
    render();
  }

  // Why the eye on show cannot be marked now, or null. Grading it takes all of its photographs.
  function obstacle(needsAll) {
    if (ofThisEye().some((one) => broken.has(one))) return "A photograph of this eye did not open, so the eye cannot be graded.";
    if (viewer.state() !== "shown") return "Not taken: the photograph was still opening. Press again.";
    if (needsAll && !ofThisEye().every((one) => seen.has(one))) return "Look at every photograph of this eye first: press Space.";
    return null;
  }

  function markEye(needsAll, change) {
    const refusal = obstacle(needsAll);
    say(refusal ?? "");
    if (refusal) return;
    store.update(visit.case, (stored) => {
      const { grade, eyes, note } = current(stored);
      const marked = { ...eyes, [photograph.eye]: { ...eyes[photograph.eye], ...change(eyes[photograph.eye]) } };
      const unchanged = grade?.note === note && JSON.stringify(grade.eyes) === JSON.stringify(marked);
      return { draft: unchanged ? null : { time: Rules.timeAfter(stored.grade, stored.draft), eyes: marked, note } };
    });
    render();
  }

  function writeNote(note) {
    store.update(visit.case, (stored) => {
      const { grade, done, eyes } = current(stored);
      const time = Rules.timeAfter(stored.grade, stored.draft);
      return done ? { grade: { ...grade, grader: store.grader() ?? grade.grader, time, note } } : { draft: { time, eyes, note } };
    });
    render();
  }

  function offerOutcome(outcome) {
    const { grade, done, eyes } = current();
    const side = ungradedSide(eyes);
    if (side) return say(`${Rules.EYES[side]}: not graded yet. Grade each eye before the outcome.`);
    const refusal = obstacle(false);
    say(refusal ?? "");
    if (refusal || (done && grade.outcome === outcome)) return;
    // One stray key must not replace a finished outcome.
    const doubt = Rules.doubt(eyes, outcome) ?? (done && `This replaces the outcome "${Rules.OUTCOMES[grade.outcome]}".`);
    if (!doubt) return finish(outcome, eyes);
    questioned = { outcome, eyes };
    $("question-heading").textContent = `${Rules.OUTCOMES[outcome]}: are you sure?`;
    $("doubt").textContent = doubt;
    $("question").showModal();
  }

  function finish(outcome, judged) {
    const grader = store.grader();
    if (!grader) return askName();
    store.update(visit.case, (stored) => {
      const { eyes, note } = current(stored);
      if (JSON.stringify(eyes) !== JSON.stringify(judged)) {
        say("This case was changed in another tab. Check it and give the outcome again.");
        return {};
      }
      const time = Rules.timeAfter(stored.grade, stored.draft);
      const first_outcome = stored.grade?.first_outcome ?? outcome;
      return { grade: { case: visit.case, grader, time, eyes, outcome, first_outcome, note }, draft: null };
    });
    render();
  }

  function save() {
    const grades = finishedGrades();
    if (grades.length === 0) return say("There is no finished grade to save yet.");
    const name = Saving.download(PACKET, grades);
    store.markSaved(grades);
    const drafts = draftCount();
    const leftOut = drafts > 0 ? ` It leaves out unfinished work on ${count(drafts, "case")}.` : "";
    say(`Look for ${name} in your downloads, and send it to the office. It holds ${count(grades.length, "grade")}.${leftOut}`);
    render();
  }

  async function load(file) {
    let grades;
    try {
      grades = await Saving.read(PACKET, file);
    } catch (error) {
      return say(`${error.message} Nothing was loaded.`);
    }
    const visits = new Map(cases.map((visit) => [visit.case, visit]));
    const ours = grades.filter((grade) => visits.has(grade.case) && Rules.fits(grade, visits.get(grade.case)));
    const wasDone = current().done;
    let taken = 0;
    for (const grade of ours) {
      store.update(grade.case, (stored) => {
        if (stored.grade?.time >= grade.time) return {};
        taken++;
        return { grade, draft: stored.draft?.time > grade.time ? stored.draft : null };
      });
    }
    store.markSaved(ours.filter((grade) => store.get(grade.case).grade.time === grade.time));
    if (!wasDone && current().done) actions.nextUngraded();
    const report = [`Loaded ${count(taken, "grade")}.`];
    if (ours.length > taken) report.push(`Already here, or changed since: ${ours.length - taken}.`);
    if (grades.length > ours.length) report.push(`Not for this packet's cases: ${grades.length - ours.length}.`);
    say(report.join(" "));
    render();
  }

  function askName() {
    $("name").value = store.grader() ?? "";
    $("welcome").showModal();
  }

  // A dialog hands the focus back to a button, which Space and Enter would then press.
  function dismiss(dialog) {
    dialog.close();
    document.activeElement.blur();
  }

  const actions = {
    previous: () => (position > 0 ? showCase(position - 1) : say("This is the first case.")),
    next: () => (position + 1 < cases.length ? showCase(position + 1) : say("This is the last case.")),
    nextUngraded() {
      for (let step = 1; step < cases.length; step++) {
        const index = (position + step) % cases.length;
        if (!workOn(cases[index]).done) return showCase(index);
      }
      if (!current().done) say("This is the only case left to finish.");
      else say(`Every case is graded.${unsavedCount() > 0 ? " Press S to save the file for the office." : ""}`);
    },
    photograph(_, { shiftKey }) {
      const all = photographsOf(visit);
      showPhotograph(all.at((all.indexOf(photograph) + (shiftKey ? -1 : 1)) % all.length));
    },
    eye: (side) => showPhotograph(visit.photographs.find(({ eye }) => eye === side)),
    redFree() {
      viewer.setRedFree(!viewer.isRedFree());
      render();
    },
    zoom: (steps) => viewer.zoom(Number(steps)),
    fit: () => viewer.toggleFit(),
    pan: viewer.step,
    retinopathy: (level) => markEye(true, () => ({ gradable: true, retinopathy: Number(level) })),
    notGradable: () => markEye(true, () => ({ gradable: false, retinopathy: null })),
    finding: (name) => markEye(false, (eye) => ({ [name]: !eye[name] })),
    outcome: offerOutcome,
    insist() {
      dismiss($("question"));
      finish(questioned.outcome, questioned.eyes);
    },
    note: () => $("note").focus(),
    discard() {
      store.update(visit.case, (stored) => (current(stored).grade ? { draft: null } : {}));
      render();
    },
    save,
    load: () => $("file").click(),
    rename: askName,
    start() {
      const name = $("name").value.trim();
      if (!name) return $("name").focus();
      store.setGrader(name);
      dismiss($("welcome"));
      render();
    },
    makeRoom() {
      store.makeRoom();
      say(store.failure() ? "That did not make enough room. Keep saving to a file." : "There is room again.");
      render();
    },
  };

  // Strings become text nodes, never markup.
  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  function render() {
    const work = current();
    Object.assign(document.body.dataset, {
      case: visit.case,
      eye: photograph.eye,
      picture: viewer.state(),
      graded: work.done,
    });
    renderProgress();
    renderPicture();
    renderChoices(work);
    renderVerdict(work);
  }

  function renderProgress() {
    const [graded, drafts, unsaved] = [finishedGrades().length, draftCount(), unsavedCount()];
    $("bar").value = graded / cases.length;
    $("progress").textContent = `${graded} graded${drafts > 0 ? `, ${drafts} unfinished` : ""}`;
    $("unsaved").textContent = `${count(unsaved, "grade")} not saved to a file`;
    $("unsaved").classList.toggle("warning", unsaved > 0);
    $("grader").textContent = store.grader() ?? "Your name";
    const failure = store.failure();
    $("storage").hidden = !failure;
    $("make-room").hidden = failure !== "full";
    $("storage-problem").textContent = failure
      ? `${failure === "full" ? "This browser's storage is full" : "This browser refuses to keep your work"}. ` +
        "New work will be lost when this tab closes. Save to a file often, and load that file next time."
      : "";
  }

  function renderPicture() {
    const mine = ofThisEye();
    const which = mine.length > 1 ? `, photograph ${mine.indexOf(photograph) + 1} of ${mine.length}` : "";
    $("caption").textContent = `${Rules.EYES[photograph.eye]}${which}${viewer.isRedFree() ? ", red-free" : ""}`;
    $("red-free").ariaPressed = viewer.isRedFree();
    $("picture-problem").textContent = {
      loading: "Opening the photograph…",
      broken: `${photograph.file} is missing or damaged. Ask the office for a new copy of this folder. Press Enter to go on to another case.`,
    }[viewer.state()] ?? "";
  }

  function renderChoices({ grade, done, eyes, note }) {
    const sides = Rules.sidesOf(visit);
    $("patient").textContent = [
      `Age ${visit.age ?? "not known"}`,
      visit.sex ?? "sex not known",
      visit.diabetes ? "has diabetes" : visit.diabetes === false ? "no diabetes" : "diabetes not known",
      ...(sides.length === 1 && sides[0] !== "unknown" ? ["only one eye photographed"] : []),
    ].join(", ");
    for (const button of $("eyes").children) {
      button.ariaCurrent = button.dataset.value === photograph.eye;
      button.lastChild.textContent = Rules.describe(eyes[button.dataset.value]);
    }
    $("eye-heading").textContent = `${Rules.EYES[photograph.eye]}: diabetic retinopathy`;
    const eye = eyes[photograph.eye];
    const choices = {
      retinopathy: (value) => [eye.retinopathy === Number(value), obstacle(true)],
      notGradable: () => [eye.gradable === false, obstacle(true)],
      finding: (value) => [eye[value], obstacle(false)],
      outcome: (value) => [done && grade.outcome === value, ungradedSide(eyes) ?? obstacle(false)],
    };
    for (const button of document.querySelectorAll(".choices button")) {
      const [chosen, barred] = choices[button.dataset.action](button.dataset.value);
      button.ariaPressed = chosen;
      button.ariaDisabled = Boolean(barred) && !chosen;
    }
    if ($("note").value !== note) $("note").value = note;
  }

  function nextStep({ grade, done, eyes }) {
    if (done) return "";
    if (grade) return "Give the outcome again to keep this change. Until then your earlier grade stands.";
    if (!ungradedSide(eyes)) return "Give the outcome. Fovea's answer is shown after yours.";
    if (eyes[photograph.eye].gradable !== null) return "Press Space for the next photograph.";
    const more = ofThisEye().some((one) => one !== photograph && !seen.has(one));
    return more ? "This eye has more photographs: press Space." : "Grade this eye: 0 to 4, or X.";
  }

  function renderVerdict(work) {
    const { grade, draft } = work;
    $("step").textContent = nextStep(work);
    $("discard").hidden = !(grade && draft);
    $("verdict").className = "";
    if (!grade) return $("verdict").replaceChildren();
    const { result, reason } = visit.fovea;
    const changed = grade.first_outcome === grade.outcome ? "" : `At first: ${Rules.OUTCOMES[grade.first_outcome]}`;
    const why = element("p", `Fovea's reason: ${reason}`);
    why.className = "reason";
    why.hidden = !reason;
    $("verdict").classList.toggle("differs", grade.outcome !== (result === "incomplete" ? "ungradable" : result));
    $("verdict").replaceChildren(
      element("p", `Graded by ${grade.grader}`, element("strong", Rules.OUTCOMES[grade.outcome]), changed),
      element("p", "Fovea", element("strong", FOVEA_RESULTS[result])),
      why,
    );
  }

  bindControls(actions);
  $("start").onclick = actions.start;
  $("insist").onclick = actions.insist;
  $("reconsider").onclick = () => dismiss($("question"));
  $("welcome").onclose = () => store.grader() || askName();
  $("note").oninput = () => writeNote($("note").value);
  $("file").onchange = async () => {
    const [file] = $("file").files;
    if (file) await load(file);
    // Otherwise choosing the same file again would do nothing.
    $("file").value = "";
  };
  $("position").onchange = () => {
    const index = $("position").valueAsNumber - 1;
    if (cases[index]) showCase(index);
  };
  $("position").onfocus = () => $("position").select();
  $("position").onblur = () => ($("position").value = position + 1);
  addEventListener("beforeunload", (event) => {
    if (unsavedCount() > 0 || store.wouldLoseDraft()) event.preventDefault();
  });

  $("total").textContent = $("position").max = cases.length;
  $("not-started").hidden = true;
  $("page").hidden = false;
  const begun = cases.findIndex((visit) => workOn(visit).draft);
  showCase(begun >= 0 ? begun : Math.max(cases.findIndex((visit) => !workOn(visit).done), 0));
  if (!store.grader()) askName();
})();
