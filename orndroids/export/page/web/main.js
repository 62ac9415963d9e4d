// Starting the page, and drawing it whenever something changes.

const MOST_PIXELS = 2560 * 1440, MOST_IN_LEGEND = 16;

function notify(text) {
  Object.assign(element("notice"), { textContent: text, hidden: !text });
}

// Users' names and captions are only ever set as text.
function showLegend([title, entries]) {
  const item = (text) => {
    const entry = document.createElement("li");
    // A right-to-left name keeps its own order, and its swatch stays at the left.
    entry.append(Object.assign(document.createElement("bdi"), { textContent: text }));
    return entry;
  };
  const items = entries.slice(0, MOST_IN_LEGEND).map(([name, colour]) => {
    const swatch = document.createElement("i"), entry = item(name);
    swatch.style.background = `rgb(${scale(colour, 255).map(Math.round)})`;
    entry.prepend(swatch);
    return entry;
  });
  element("legend").replaceChildren(...(title ? [item(title)] : []), ...items);
  element("legend").hidden = !items.length;
}

function showState(clock, frame, shown) {
  element("pause").setAttribute("aria-label", clock.paused ? "Play" : "Pause");
  element("scrubber").value = clock.time;
  element("clock").textContent = `${clock.time.toFixed(1)} / ${clock.end.toFixed(1)} s`;
  element("speed").textContent = `${{ 0.25: "¼", 0.5: "½" }[clock.speed] ?? clock.speed}×`;
  if (frame.legend !== shown?.legend) showLegend(frame.legend);
  if (frame.captions !== shown?.captions) {
    Object.assign(element("captions"), { textContent: frame.captions.join("\n"), hidden: !frame.captions.length });
  }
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
  notify("");
}

const fail = (error) => notify(`This flight cannot be shown here.\n${error.message}`);
window.addEventListener("error", fail);
start().catch((error) => {
  console.error(error);
  fail(error);
});
