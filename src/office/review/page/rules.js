"use strict";

// What a grade is, and when its outcome is in doubt.
const Rules = (() => {
  const EYES = { right: "Right eye", left: "Left eye", unknown: "Eye of unknown side" };
  const RETINOPATHY = ["no", "mild", "moderate", "severe", "proliferative"].map((word) => `${word} retinopathy`);
  const FINDINGS = {
    maculopathy: "maculopathy",
    glaucoma: "glaucoma suspect",
    cataract: "cataract",
    amd: "AMD",
    other: "other disease",
  };
  const OUTCOMES = {
    no_referral: "No referral",
    routine: "Routine referral",
    urgent: "Urgent referral",
    ungradable: "Ungradable",
  };
  const NOTE_LIMIT = 1000;

  const sidesOf = (visit) => Object.keys(EYES).filter((side) => visit.photographs.some(({ eye }) => eye === side));
  const findingsOf = (eye) => Object.keys(FINDINGS).filter((name) => eye[name]).map((name) => FINDINGS[name]);

  // `gradable` is null until the doctor says, so no default can pass for a normal eye.
  function blankEyes(visit) {
    const absent = Object.fromEntries(Object.keys(FINDINGS).map((name) => [name, false]));
    return Object.fromEntries(sidesOf(visit).map((side) => [side, { gradable: null, retinopathy: null, ...absent }]));
  }

  // A correction at the station can change a case's eyes between packets.
  function fits(work, visit) {
    const sides = sidesOf(visit);
    return Object.keys(work.eyes).length === sides.length && sides.every((side) => side in work.eyes);
  }

  function isEye(eye, finished) {
    if (!Object.keys(FINDINGS).every((name) => typeof eye?.[name] === "boolean")) return false;
    if (eye.gradable === true) return [0, 1, 2, 3, 4].includes(eye.retinopathy);
    return eye.retinopathy === null && (eye.gradable === false || (eye.gradable === null && !finished));
  }

  const isTime = (time) => typeof time === "string" && new Date(time).toJSON() === time;
  const isOutcome = (outcome) => Object.keys(OUTCOMES).includes(outcome);

  function isWork(work, finished) {
    const eyes = Object.entries(work?.eyes ?? {});
    return (
      eyes.length > 0 &&
      eyes.every(([side, eye]) => Object.hasOwn(EYES, side) && isEye(eye, finished)) &&
      isTime(work.time) &&
      typeof work.note === "string" &&
      [...work.note].length <= NOTE_LIMIT
    );
  }

  const isDraft = (draft) => isWork(draft, false);
  const isGrade = (grade) =>
    isWork(grade, true) &&
    typeof grade.case === "string" &&
    typeof grade.grader === "string" &&
    grade.grader.trim() !== "" &&
    isOutcome(grade.outcome) &&
    isOutcome(grade.first_outcome);

  // The office takes the latest grade, so a clock set back must not make a change look older.
  function timeAfter(...earlier) {
    const floors = earlier.filter(Boolean).map(({ time }) => Date.parse(time) + 1);
    return new Date(Math.max(Date.now(), ...floors)).toISOString();
  }

  function describe(eye) {
    const grade = eye.gradable ? RETINOPATHY[eye.retinopathy] : eye.gradable === false ? "not gradable" : "not graded yet";
    return [grade, ...findingsOf(eye)].join(", ");
  }

  // Why the outcome should be questioned, or null.
  function doubt(eyes, outcome) {
    const cite = (test) =>
      Object.entries(eyes)
        .filter(([, eye]) => test(eye))
        .map(([side, eye]) => `${EYES[side]}: ${describe(eye)}.`)
        .join(" ") || null;
    const all = Object.values(eyes);
    const referable = (eye) => eye.retinopathy >= 2 || eye.maculopathy;
    switch (outcome) {
      case "no_referral":
        if (!all.some((eye) => eye.gradable)) return "No eye could be graded.";
        return cite((eye) => referable(eye) || eye.glaucoma || !eye.gradable);
      case "ungradable":
        return all.every((eye) => eye.gradable) ? "You graded every eye." : cite(referable);
      case "routine":
        if (all.some((eye) => eye.retinopathy === 4)) return cite((eye) => eye.retinopathy === 4);
    }
    return all.every((eye) => eye.retinopathy === 0 && findingsOf(eye).length === 0) ? "You marked no disease." : null;
  }

  return { EYES, OUTCOMES, sidesOf, blankEyes, fits, isDraft, isGrade, timeAfter, describe, doubt };
})();
