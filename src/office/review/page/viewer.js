"use strict";

// Shows one photograph, with zoom, pan and a red-free view.
function openViewer(stage, changed) {
  // A picture that only flashed past has not been looked at.
  const GLANCE_MS = 200;
  const ZOOM_STEP = 1.5;
  const MAX_SCALE = 4;
  const PAN_SHARE = 0.15;

  const ahead = new Image();
  let image = null;
  let state = "loading";
  // `zoom` is 1 when the whole picture fits; x and y are the share of it left of and above the centre.
  let view = { zoom: 1, x: 0.5, y: 0.5 };

  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const fitScale = () => Math.min(stage.clientWidth / image.naturalWidth, stage.clientHeight / image.naturalHeight);
  const size = () => [image.naturalWidth, image.naturalHeight].map((length) => length * fitScale() * view.zoom);
  const onShow = () => image?.isConnected && stage.clientWidth > 0 && stage.clientHeight > 0;

  function place() {
    if (!onShow()) return;
    const [width, height] = size();
    const within = (share, room) => (room >= 1 ? 0.5 : clamp(share, room / 2, 1 - room / 2));
    view.x = within(view.x, stage.clientWidth / width);
    view.y = within(view.y, stage.clientHeight / height);
    Object.assign(image.style, {
      width: `${width}px`,
      height: `${height}px`,
      left: `${stage.clientWidth / 2 - view.x * width}px`,
      top: `${stage.clientHeight / 2 - view.y * height}px`,
    });
  }

  function shift(right, down) {
    const [width, height] = size();
    view.x += right / width;
    view.y += down / height;
  }

  function pan(right, down) {
    if (!onShow()) return;
    shift(right, down);
    place();
  }

  // The point under the mouse, or else the centre, stays where it is.
  function zoomBy(factor, mouse) {
    if (!onShow()) return;
    const box = stage.getBoundingClientRect();
    const right = mouse ? mouse.clientX - box.left - box.width / 2 : 0;
    const down = mouse ? mouse.clientY - box.top - box.height / 2 : 0;
    shift(right, down);
    view.zoom = clamp(view.zoom * factor, 1, Math.max(MAX_SCALE / fitScale(), 2));
    pan(-right, -down);
  }

  function toggleFit(mouse) {
    if (!onShow()) return;
    const fullSize = 1 / fitScale();
    zoomBy(view.zoom > 1 ? 0 : fullSize > 1 ? fullSize : 2, mouse);
  }

  // A new element each time, so the last eye never stands in for one that is still loading.
  function show(file, nextFile) {
    const mine = (image = new Image());
    const become = (next) => {
      if (image !== mine) return;
      state = next;
      changed();
    };
    stage.replaceChildren();
    view = { zoom: 1, x: 0.5, y: 0.5 };
    state = "loading";
    mine.alt = "Photograph of the retina";
    mine.onerror = () => become("broken");
    mine.onload = async () => {
      // `decode` can refuse a large picture that the browser still paints.
      await mine.decode().catch(() => {});
      if (image !== mine) return;
      stage.append(mine);
      place();
      become("appearing");
      requestAnimationFrame(() => setTimeout(become, GLANCE_MS, "shown"));
      if (nextFile) ahead.src = address(nextFile);
    };
    mine.src = address(file);
  }

  const address = (file) => file.split("/").map(encodeURIComponent).join("/");

  let grip = null;
  stage.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    stage.setPointerCapture(event.pointerId);
    grip = { id: event.pointerId, x: event.clientX, y: event.clientY };
  });
  stage.addEventListener("pointermove", ({ pointerId: id, clientX: x, clientY: y }) => {
    if (grip?.id !== id) return;
    pan(grip.x - x, grip.y - y);
    grip = { id, x, y };
  });
  stage.addEventListener("lostpointercapture", () => (grip = null));
  stage.addEventListener("dblclick", toggleFit);
  stage.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 33;
      zoomBy(ZOOM_STEP ** -clamp(pixels / 150, -1, 1), event);
    },
    { passive: false },
  );
  new ResizeObserver(place).observe(stage);

  return {
    show,
    toggleFit,
    state: () => state,
    zoom: (steps) => zoomBy(ZOOM_STEP ** steps),
    step: (right, down) => pan(right * PAN_SHARE * stage.clientWidth, down * PAN_SHARE * stage.clientHeight),
    isRedFree: () => stage.style.filter !== "",
    // On the stage, because a zoomed picture can be larger than a filter's buffer.
    setRedFree: (on) => (stage.style.filter = on ? "url(#green-channel)" : ""),
  };
}
