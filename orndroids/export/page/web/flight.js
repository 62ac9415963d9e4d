// Unpacking the flight, as packing.py stored it.

const ESCAPE = -128;

async function loadFlight(base64) {
  const text = atob(base64), packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();

  let offset = 4;
  const next = (length) => {
    const bytes = new Uint8Array(buffer, offset, length);
    offset += Math.ceil(length / 4) * 4;
    return bytes;
  };
  const flight = JSON.parse(new TextDecoder().decode(next(new DataView(buffer).getUint32(0, true))));
  flight.blobs = flight.blobs.map(next);
  flight.assets = flight.assets.map(([length, stride]) => unfiltered(next(length), stride));
  flight.seconds = (flight.frames.length - 1) / flight.fps;
  fillFrames(flight);
  return flight;
}

function unfiltered(bytes, stride) {
  if (!stride) return bytes;
  const plain = new Uint8Array(bytes.length);
  for (let place = 0, i = 0; place < stride; place++) {
    for (let j = place, sum = 0; j < plain.length; j += stride) plain[j] = sum = (sum + bytes[i++]) & 255;
  }
  return plain;
}

function viewAs(Type, bytes) {
  return new Type(bytes.buffer, bytes.byteOffset, bytes.byteLength / Type.BYTES_PER_ELEMENT);
}

function unpack(flight, small, large) {
  const numbers = new Int32Array(viewAs(Int8Array, flight.blobs[small]));
  const escaped = viewAs(Int32Array, flight.blobs[large]);
  for (let i = 0, used = 0; i < numbers.length; i++) {
    if (numbers[i] === ESCAPE) numbers[i] = escaped[used++];
  }
  return numbers;
}

// Gives each frame all that it shares with the one before, and its columns as floats.
function fillFrames(flight) {
  const states = {};
  let last = { uniforms: {}, columns: {} };
  flight.frames = flight.frames.map((stored) => {
    const frame = { ...last, ...stored, columns: { ...last.columns } };
    frame.uniforms = { ...last.uniforms, ...stored.uniforms };
    if (stored.before) {
      frame.before = unpack(flight, ...stored.before);
      for (let row = 1; row < frame.count; row++) frame.before[row] += frame.before[row - 1];
    }
    for (const [name, packed] of Object.entries(stored.columns)) {
      const state = (states[name] ??= {});
      if (packed) frame.columns[name] = unpackColumn(flight, packed, flight.widths[name], frame, state);
      else state.changes.fill(0);
    }
    return (last = frame);
  });
}

function unpackColumn(flight, [step, small, large], width, { count, before }, state) {
  const whole = unpack(flight, small, large), changes = new Int32Array(whole.length);
  for (let row = 0; row < count; row++) {
    if (before[row] < 0) continue;
    for (let i = row * width, j = before[row] * width; i < (row + 1) * width; i++, j++) {
      changes[i] = whole[i] + state.changes[j];
      whole[i] = state.whole[j] + changes[i];
    }
  }
  Object.assign(state, { whole, changes });
  return step ? new Float32Array(whole).map((n) => n * step) : new Float32Array(whole.buffer);
}

// A time lies `lag` of the way back from the frame at `index` to the `last` one. Up to a cut, that one is held.
function momentAt(flight, seconds) {
  const place = Math.min(seconds * flight.fps, flight.frames.length - 1);
  const index = Math.max(Math.ceil(place - 1e-4), 0), lag = Math.max(index - place, 0);
  if (lag > 1e-4 && flight.frames[index].cut) return momentAt(flight, (index - 1) / flight.fps);
  return { index, lag, frame: flight.frames[index], last: flight.frames[Math.max(index - 1, 0)] };
}
