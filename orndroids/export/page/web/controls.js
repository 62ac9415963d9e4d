// The clock, and the mouse, fingers, keys and buttons that move it and the camera.

const SPEEDS = [1, 2, 0.25, 0.5];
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

// One pointer orbits, or pans with the right button or Shift. Two pinch and pan.
function watchPointers(canvas, camera) {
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
    const from = grip();
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    const to = grip(), side = Math.min(canvas.clientWidth, canvas.clientHeight);
    const drag = scale(add(to.middle, from.middle, -1), 1 / side);
    if (from.gap && to.gap) camera.zoom(to.gap / from.gap);
    if (pointers.size > 1 || event.buttons > 1 || event.shiftKey) camera.pan(...drag);
    else camera.orbit(...drag);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.ondblclick = () => camera.reset();
  const wheel = (event) => {
    event.preventDefault();
    // A touchpad's pinch arrives as a wheel with Ctrl, in much smaller steps.
    const notches = -event.deltaY / (event.deltaMode ? 3 : event.ctrlKey ? 12 : 100);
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

  const keys = {
    " ": actions.pause, r: actions.reset, f: actions.fullscreen,
    arrowleft: skip(-1), arrowright: skip(1), ",": skip(-1 / flight.fps), ".": skip(1 / flight.fps),
    "+": () => camera.zoom(1.12), "=": () => camera.zoom(1.12), "-": () => camera.zoom(1 / 1.12),
  };
  document.onkeydown = (event) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  document.onkeyup = (event) => void (event.key === " " && event.preventDefault()); // or a button would act too

  const scrubber = element("scrubber");
  scrubber.max = flight.seconds;
  scrubber.oninput = () => clock.seek(scrubber.valueAsNumber);
  scrubber.onpointerdown = () => (clock.held = true);
  window.onpointerup = window.onpointercancel = () => (clock.held = false);
}
