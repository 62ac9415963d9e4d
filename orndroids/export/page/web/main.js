// Starting the page, and drawing it whenever something changes.

const MOST_PIXELS = 2560 * 1440;

function showState(clock, frame, shown) {
  element("pause").setAttribute("aria-label", clock.paused ? "Play" : "Pause");
  element("scrubber").value = clock.time;
  element("clock").textContent = `${clock.time.toFixed(1)} / ${clock.end.toFixed(1)} s`;
  element("speed").textContent = `${{ 0.25: "¼", 0.5: "½" }[clock.speed] ?? clock.speed}×`;
  if (frame.legend !== shown?.legend) showLegend(frame.legend);
  if (frame.captions !== shown?.captions) showCaptions(frame.captions);
}

function fit(canvas) {
  const size = [canvas.clientWidth || 1, canvas.clientHeight || 1];
  const density = Math.min(devicePixelRatio, 2, Math.sqrt(MOST_PIXELS / size[0] / size[1]));
  const [width, height] = scale(size, density).map(Math.ceil);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

async function start() {
  notify("Loading…");
  const canvas = element("picture");
  const gl = canvas.getContext("webgl2", { alpha: false, preserveDrawingBuffer: true });
  if (!gl || !window.DecompressionStream) return notify("This page needs a recent browser, with WebGL 2 turned on.");
  const flight = await loadFlight(element("flight").textContent);
  const clock = new Clock(flight), camera = new Camera(flight);
  let replay, shown, drawn, then;

  const draw = (now) => {
    if (then) clock.advance(Math.min((now - then) / 1000, 0.5));
    then = now;
    fit(canvas);
    const moment = momentAt(flight, clock.time);
    const view = camera.view(moment, gl.drawingBufferWidth, gl.drawingBufferHeight);
    const state = JSON.stringify([clock, view]);
    if (state !== drawn && !gl.isContextLost()) {
      (replay ??= new Replay(gl, flight)).draw(moment, view);
      showState(clock, moment.frame, shown);
      [drawn, shown] = [state, moment.frame];
    }
    requestAnimationFrame(draw);
  };
  // A phone takes WebGL away from a page that is out of sight, and gives it back empty.
  canvas.addEventListener("webglcontextlost", (event) => {
    event.preventDefault();
    replay = drawn = undefined;
  });
  draw();
  watchPointers(canvas, camera);
  watchButtons(flight, clock, camera);
  fadeWhenIdle(document.querySelector("footer"), clock);
  watchCards();
  notify("");
  showHint(howToMove(), 6);
}

const fail = (error) => notify(`This flight cannot be shown here.\n${error.message}`);
window.addEventListener("error", fail);
start().catch((error) => {
  console.error(error);
  fail(error);
});
