// The clock, and the mouse, fingers, keys and buttons that move it and the camera.

const SPEEDS = [1, 2, 0.25, 0.5];
const STEP = 0.04; // of the picture's shorter side, which one press of a key drags
const element = (id) => document.getElementById(id);

class Clock {
  constructor(flight) {
    // An address that ends in #t=2.5 opens paused there.
    const start = Number(/^#t=([\d.]+)$/.exec(location.hash)?.[1]);
    this.paused = start >= 0 || !flight.seconds || matchMedia("(prefers-reduced-motion: reduce)").matches;
    Object.assign(this, { end: flight.seconds, speed: 1, held: false });
    this.seek(start || 0);
  }

  get running() {
    return !this.paused && !this.held && this.end > 0;
  }

  seek(time) {
    this.time = clamp(time, 0, this.end);
  }

  advance(seconds) {
    if (this.running) this.time = (this.time + seconds * this.speed) % this.end;
  }
}

// Within another page, the plain wheel and one finger are left to scroll that page, as over a map.
const isEmbedded = () => window.top !== window && !document.fullscreenElement;
const ZOOM_KEY = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

function howToMove() {
  if (!matchMedia("(pointer: coarse)").matches) {
    return `Drag to orbit · ${isEmbedded() ? `${ZOOM_KEY} + scroll` : "scroll"} to zoom`;
  }
  return isEmbedded() ? "Use two fingers to move the view" : "Drag to orbit · pinch to zoom";
}

// One pointer orbits, or pans with the right button or Shift. Two pinch, and pan or if embedded orbit.
function watchPointers(canvas, camera) {
  const shareSwipes = () => canvas.classList.toggle("embedded", isEmbedded());
  document.onfullscreenchange = shareSwipes;
  shareSwipes();
  const keepPinch = (event) => void (event.targetTouches.length > 1 && event.cancelable && event.preventDefault());
  for (const type of ["touchstart", "touchmove"]) canvas.addEventListener(type, keepPinch, { passive: false });

  const pointers = new Map();
  const grip = () => {
    const [first, second = first] = pointers.values();
    return { middle: mix(first, second, 0.5), gap: distance(first, second) };
  };
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
  };
  canvas.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    const from = grip(), shared = event.pointerType !== "mouse" && isEmbedded();
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    if (shared && pointers.size === 1) return showHint(howToMove());
    showHint("");
    const to = grip(), side = Math.min(canvas.clientWidth, canvas.clientHeight);
    const drag = scale(add(to.middle, from.middle, -1), 1 / side);
    if (from.gap && to.gap) camera.zoom(to.gap / from.gap);
    if ((pointers.size > 1 && !shared) || event.buttons > 1 || event.shiftKey) camera.pan(...drag);
    else camera.orbit(...drag);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.ondblclick = () => camera.reset();
  const wheel = (event) => {
    if (isEmbedded() && !event.ctrlKey && !event.metaKey) return showHint(howToMove());
    event.preventDefault();
    showHint("");
    // A touchpad's pinch arrives as a wheel with Ctrl, in much smaller steps.
    const pinch = event.ctrlKey && Math.abs(event.deltaY) < 50;
    const notches = -event.deltaY / (event.deltaMode ? 3 : pinch ? 12 : 100);
    camera.zoom(1.12 ** clamp(notches, -9, 9));
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
}

function fadeWhenIdle(footer, clock) {
  let timer;
  const wake = () => {
    footer.classList.remove("idle");
    clearTimeout(timer);
    timer = setTimeout(() => footer.classList.toggle("idle", clock.running), 3000);
  };
  for (const type of ["pointermove", "pointerdown", "keydown"]) addEventListener(type, wake);
  footer.hidden = false;
  wake();
}

function watchButtons(flight, clock, camera) {
  const skip = (seconds) => () => {
    clock.paused = true;
    clock.seek(clock.time + seconds);
  };
  const actions = {
    pause: () => (clock.paused = !clock.paused),
    speed: () => (clock.speed = SPEEDS[(SPEEDS.indexOf(clock.speed) + 1) % SPEEDS.length]),
    reset: () => camera.reset(),
    fullscreen: () =>
      document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen?.(),
  };
  for (const [id, action] of Object.entries(actions)) element(id).onclick = action;
  element("fullscreen").hidden = !document.fullscreenEnabled;

  // The keys say which way the eye goes, which is against a drag.
  const move = (right, up) => (event) => camera[event.shiftKey ? "pan" : "orbit"](-right * STEP, up * STEP);
  const keys = {
    w: move(0, 1), a: move(-1, 0), s: move(0, -1), d: move(1, 0),
    " ": actions.pause, r: actions.reset, f: actions.fullscreen,
    arrowleft: skip(-1), arrowright: skip(1), ",": skip(-1 / flight.fps), ".": skip(1 / flight.fps),
    "+": () => camera.zoom(1.12), "=": () => camera.zoom(1.12), "-": () => camera.zoom(1 / 1.12),
  };
  document.onkeydown = (event) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === " " && event.target.matches("button")) return;
    event.preventDefault();
    action(event);
  };
  element("picture").onfocus = ({ target }) =>
    target.matches(":focus-visible") && showHint("W A S D orbit, or with Shift pan · + and − zoom");

  const scrubber = element("scrubber");
  scrubber.max = flight.seconds;
  scrubber.oninput = () => clock.seek(scrubber.valueAsNumber);
  scrubber.onpointerdown = () => (clock.held = true);
  window.onpointerup = window.onpointercancel = () => (clock.held = false);
}
