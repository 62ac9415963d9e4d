// The exported camera, with the viewer's own turn, zoom and pan on top of it.

const NEAR = 0.01, FAR = 5000; // in distances from the eye to its target, as in render/camera/view.py
const UP = [0, 1, 0], STEEPEST = 1.55, WIDE = 16 / 9;

const add = (a, b, times = 1) => a.map((x, i) => x + times * b[i]);
const scale = (a, times) => a.map((x) => x * times);
const mix = (a, b, share) => a.map((x, i) => x + share * (b[i] - x));
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const distance = (a, b) => Math.hypot(...add(a, b, -1));
const unit = (a) => scale(a, 1 / (Math.hypot(...a) || 1));
const clamp = (x, least, most) => Math.min(Math.max(x, least), most);
const transformed = (row, matrix) => row.map((_, j) => row.reduce((sum, x, i) => sum + x * matrix[4 * i + j], 0));

function turned(vector, axis, angle) {
  const across = cross(axis, vector);
  return add(add(vector, across, Math.sin(angle)), cross(axis, across), 1 - Math.cos(angle));
}

// The highest corner of the cell of a height map that a point is over.
function terrainUnder(point, { corner, cell, levels }) {
  const [x, , z] = add(point, corner, -1).map((each) => Math.floor(each / cell));
  return Math.max(...[z, z + 1].flatMap((row) => [x, x + 1].map((column) => levels[row]?.[column] ?? -Infinity)));
}

class Camera {
  constructor(flight) {
    this.aspect = Math.min(flight.aspect, WIDE);
    this.reset();
  }

  reset() {
    Object.assign(this, { yaw: 0, pitch: 0, closeness: 1, shift: [0, 0, 0] });
  }

  // Drags are to the right and down, in lengths of the picture's shorter side.
  orbit(dx, dy) {
    this.yaw -= 3.5 * dx;
    this.pitch = clamp(this.pitch + 3.5 * dy, ...this.pitchRange);
  }

  pan(dx, dy) {
    const move = add(scale(this.right, -dx * this.span), this.up, dy * this.span);
    move[1] = Math.max(move[1], -this.altitude);
    this.shift = add(this.shift, move);
  }

  zoom(factor) {
    this.closeness = clamp(this.closeness * factor, 0.1, 100);
  }

  exported({ lag, frame, last }) {
    const numbers = mix(frame.camera, last.camera, lag);
    const [eye, target, up, centre] = [0, 3, 6, 10].map((i) => numbers.slice(i, i + 3));
    return { eye, target, up, centre, fov: (numbers[9] * Math.PI) / 180 };
  }

  view(moment, width, height) {
    const shot = this.exported(moment), { grounded, wide, ground, terrain, clearance, uniforms } = moment.frame;
    // From the ground, zooming is the lens's job.
    const reach = distance(shot.eye, shot.target) / (grounded ? 1 : this.closeness);
    const slope = Math.min(Math.tan(shot.fov / 2) / (grounded ? this.closeness : 1), 2);
    let back = unit(add(shot.eye, shot.target, -1));
    let right = unit(add(cross(shot.up, back), [1e-9, 0, 0]));
    const elevation = Math.asin(clamp(back[1], -1, 1));
    // The eye stays above the ground, unless the scene itself has put it lower.
    const level = ground ? uniforms.u_floor[0] + clearance : -Infinity;
    const floor = grounded ? shot.eye[1] : Math.min(level, shot.eye[1]);
    const lowest = Math.max(Math.asin(clamp((floor - shot.target[1]) / reach, -1, 0)), -STEEPEST);
    this.pitchRange = [Math.min(lowest - elevation, 0), Math.max(STEEPEST - elevation, 0)];
    back = turned(turned(back, right, -clamp(this.pitch, ...this.pitchRange)), UP, this.yaw);
    right = turned(right, UP, this.yaw);
    const up = cross(back, right), eye = add(add(shot.target, this.shift), back, reach);
    const hillUnder = (point) => Math.max(...terrain.map((each) => terrainUnder(point, each))) + clearance;
    const least = Math.max(floor, hillUnder(eye) - Math.max(hillUnder(shot.eye) - shot.eye[1], 0));
    eye[1] = Math.max(eye[1], least);
    const pixelsPerRadian = Math.min(width / (wide ? WIDE : this.aspect), height) / 2 / slope;
    Object.assign(this, { right, up, altitude: eye[1] - least, span: (reach * Math.min(width, height)) / pixelsPerRadian });

    const depth = (NEAR + FAR) / (NEAR - FAR), matrix = [];
    const rows = [[right, 2 * pixelsPerRadian / width], [up, 2 * pixelsPerRadian / height], [back, depth], [back, -1]];
    rows.forEach(([axis, times], row) => {
      [...axis, -dot(axis, eye)].forEach((x, column) => (matrix[4 * column + row] = x * times));
    });
    matrix[14] += (2 * reach * NEAR * FAR) / (NEAR - FAR);
    return { matrix, eye, pixelsPerRadian, width, height, toCentre: distance(eye, shot.centre) };
  }
}
