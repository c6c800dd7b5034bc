"use strict";

// Turns keys and clicks into actions. Each button names its own key, so the two cannot differ.
function bindControls(actions) {
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const buttons = new Map();
  for (const button of document.querySelectorAll("[data-key]")) {
    for (const key of [button.dataset.key, button.dataset.alias]) if (key) buttons.set(key, button);
  }

  // By position where the layout has no Latin letters, or needs Shift for digits.
  function keyOf({ key, code, shiftKey }) {
    if (key === " ") return "Space";
    if (/^Digit[0-4]$/.test(code) && !shiftKey) return code.at(-1);
    if (/^Key/.test(code) && /^[^\0-\x7f]+$/.test(key)) return code.at(-1).toLowerCase();
    return key.length === 1 ? key.toLowerCase() : key;
  }

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || event.isComposing) return;
    const key = keyOf(event);
    const { target, repeat } = event;
    const dialog = document.querySelector("dialog[open]");
    if (target.matches("input, textarea")) {
      // The key that opened the note may still be down.
      if (repeat && !target.dataset.typing) return event.preventDefault();
      target.dataset.typing = "yes";
      if ((key === "Enter" && !event.shiftKey) || (key === "Escape" && !dialog)) {
        event.preventDefault();
        if (dialog) actions.start();
        else target.blur();
      }
    } else if (dialog || (target.matches("button") && (key === "Enter" || key === "Space"))) {
      if (repeat) event.preventDefault();
      else if (key === "y" && dialog?.id === "question") actions.insist();
    } else if (key in ARROWS) {
      event.preventDefault();
      actions.pan(...ARROWS[key]);
    } else if (buttons.has(key)) {
      event.preventDefault();
      const { action, value, repeats } = buttons.get(key).dataset;
      if (!repeat || repeats !== undefined) actions[action](value, event);
    }
  });
  document.addEventListener("focusout", ({ target }) => delete target.dataset?.typing);

  // A clicked button must not keep the focus, or Space and Enter would press it again.
  document.addEventListener("mousedown", (event) => {
    if (!event.target.closest("[data-action], #stage")) return;
    event.preventDefault();
    document.activeElement.blur();
  });
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    if (button) actions[button.dataset.action](button.dataset.value, event);
  });
}
