// The Orns at one moment: their columns, their order from the eye, and the marks of their trails.

const MARKS = 32; // as in trail.vert
const ROWS = 2 ** 20; // more than a page can have

function gather(values, width, rows) {
  const gathered = new Float32Array(rows.length * width);
  for (let n = 0, i = 0; n < rows.length; n++) {
    for (let j = rows[n] * width, end = j + width; j < end; ) gathered[i++] = values[j++];
  }
  return gathered;
}

class Flock {
  constructor(flight, moment, eye) {
    Object.assign(this, { flight, ...moment });
    const { count } = this.frame, keys = new Float64Array(count);
    this.columns = { ...this.frame.columns };
    // How far each Orn is from the eye, in its own lengths.
    this.lengths = new Float32Array(count);
    if (count) {
      const now = this.column("in_position");
      const build = this.column("in_build"), unitLength = build[0] / 64;
      for (let row = 0; row < count; row++) {
        let squared = 0;
        for (let axis = 0, i = 3 * row; axis < 3; axis++, i++) {
          squared += (now[i] - eye[axis]) ** 2;
        }
        this.lengths[row] = Math.sqrt(squared) / build[4 * row];
        keys[row] = Math.min(Math.round(Math.sqrt(squared) / unitLength), 2 ** 32) * ROWS + row;
      }
    }
    this.farToNear = new Uint32Array(keys.sort().reverse().map((key) => key % ROWS));
  }

  // A column that ends in "_before" is the last frame's, for each Orn that flew from there.
  column(name) {
    if (!this.columns[name]) {
      const own = name.replace(/_before$/, ""), width = this.flight.widths[own], { before } = this.frame;
      const values = (this.columns[name] = this.columns[own].slice()), last = this.last.columns[own];
      for (let row = 0; row < before.length; row++) {
        if (before[row] < 0) continue;
        for (let i = 0; i < width; i++) values[row * width + i] = last[before[row] * width + i];
      }
    }
    return this.columns[name];
  }

  // The rows between two distances, in lengths, from far to near. No shape means any.
  rows(nearest, furthest, shape) {
    const build = this.columns.in_build;
    return this.farToNear.filter((row) => {
      const within = this.lengths[row] >= nearest && this.lengths[row] < furthest;
      return within && (shape === undefined || build[4 * row + 2] === shape);
    });
  }

  // Where the first `count` Orns were at each of `used` marks, newest first, and the marks' ages.
  trails(count, used) {
    const { frames, fps } = this.flight, lifetime = this.frame.trails * fps;
    const spacing = Math.max(Math.ceil(lifetime / (used - 1) - 1e-6), 1);
    const marks = new Float32Array(3 * count * MARKS), ages = new Float32Array(MARKS);
    const places = this.column("in_position").slice(0, 3 * count);
    const rows = Int32Array.from({ length: count }, (_, row) => row);
    let index = this.index, wanted = Math.floor((index - 1) / spacing) * spacing;
    for (let mark = 0; mark < Math.min(used + 1, MARKS); mark++, wanted -= spacing) {
      for (; index > Math.max(wanted, 0); index--) {
        const { before } = frames[index], earlier = frames[index - 1].columns.in_position;
        for (let n = 0; n < count; n++) {
          if (rows[n] < 0 || (rows[n] = before[rows[n]]) < 0) continue;
          for (let axis = 0; axis < 3; axis++) places[3 * n + axis] = earlier[3 * rows[n] + axis];
        }
      }
      marks.set(places, 3 * count * mark);
      ages[mark] = (this.index - this.lag - wanted) / lifetime;
    }
    return { marks, ages };
  }
}
