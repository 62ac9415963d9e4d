// Making the renderer's calls again, for the present time and view.

// Distances at which detail falls were recorded for one pixel to the radian.
const byDetail = ({ view }, recorded) => scale(recorded, view.pixelsPerRadian);

// The uniforms that follow the view or the time between frames. All others are as they were recorded.
const FOLLOWING = {
  u_matrix: ({ view }, world) => [0, 4, 8, 12].flatMap((i) => transformed(world.slice(i, i + 4), view.matrix)),
  u_eye: ({ view }, world) => transformed([...view.eye, 1], world).slice(0, 3),
  u_pixels: ({ view }) => [view.width, view.height],
  u_margin: () => [0],
  u_pixels_per_radian: ({ view }) => [view.pixelsPerRadian],
  u_detail: byDetail,
  u_range: byDetail,
  u_shadow_reach: byDetail,
  u_fog_start: ({ view, flock }) => [Math.max(view.toCentre - 0.6 * flock.frame.uniforms.u_radius[0], 0)],
  u_lag: ({ flock }) => [flock.lag],
  u_reach: () => [1e15, 1e15], // The flight says which Orns jumped.
  u_ages: ({ trails }) => trails.ages,
};

const FLAGS = { BLEND: 1, DEPTH_TEST: 2, CULL_FACE: 4 }; // as moderngl numbers them
const NUMBERS = { f4: "FLOAT", f2: "HALF_FLOAT", u1: "UNSIGNED_BYTE", i2: "SHORT", u2: "UNSIGNED_SHORT" };
const SETTERS = new Map(
  Object.entries({
    FLOAT: "1fv", FLOAT_VEC2: "2fv", FLOAT_VEC3: "3fv", FLOAT_VEC4: "4fv",
    FLOAT_MAT2: "Matrix2fv", FLOAT_MAT3: "Matrix3fv", FLOAT_MAT4: "Matrix4fv",
    INT_VEC2: "2iv", INT_VEC3: "3iv", INT_VEC4: "4iv",
  }).map(([type, ending]) => [globalThis.WebGL2RenderingContext?.[type], ending]),
);

class Replay {
  constructor(gl, flight) {
    Object.assign(this, { gl, flight, resources: new Resources(gl, flight), enabled: [], painted: {} });
    for (const index of flight.setup) this.run(flight.steps[index]);
  }

  // A texture that an earlier frame painted is painted again, unless it still holds that.
  draw(moment, view) {
    this.view = view;
    for (const [target, index] of Object.entries(moment.frame.painted)) {
      if (this.painted[target] === index) continue;
      this.play(momentAt(this.flight, index / this.flight.fps), (step) => step.target === Number(target));
    }
    this.play(moment, () => true);
  }

  play(moment, wanted) {
    this.flock = new Flock(this.flight, moment, this.view.eye);
    for (const step of moment.frame.script.map((index) => this.flight.steps[index]).filter(wanted)) {
      this.run(step);
      this.painted[step.target] = moment.index;
    }
  }

  run(step) {
    const { gl, resources } = this;
    resources.bindTarget(step.target);
    gl.colorMask(...step.colourMask);
    gl.depthMask(step.depthMask);
    if (step.clear) {
      gl.clearColor(...step.clear);
      return gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    }
    for (const [name, bit] of Object.entries(FLAGS)) gl[step.flags & bit ? "enable" : "disable"](gl[name]);
    gl.blendFuncSeparate(...step.blend);

    const { first, count, indices } = step, rows = this.pick(step), instances = rows?.length ?? step.instances;
    if (!instances) return;
    this.use(step, rows);
    if (indices === undefined) return gl.drawArraysInstanced(step.mode, first, count, instances);
    const far = indices === "flock" ? this.flock.rows(this.uniform(step, "u_detail")[0], Infinity) : undefined;
    resources.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, indices, far);
    gl.drawElementsInstanced(step.mode, far?.length ?? count, gl.UNSIGNED_INT, 4 * first, instances);
  }

  // The rows of a step that draws bodies: from far to near if they blend, and else the other way.
  pick(step) {
    if (!step.attributes.in_position || typeof step.indices !== "number") return undefined;
    const rows = this.flock.rows(...this.uniform(step, "u_range"), this.uniform(step, "u_shape")[0]);
    return step.flags & FLAGS.BLEND ? rows : rows.reverse();
  }

  // Sets a step's program, textures, uniforms and attributes: the flock's for `rows`, or for all.
  use(step, rows) {
    const { gl, resources } = this, { program, uniforms, attributes } = resources.program(step.program);
    gl.useProgram(program);
    let marks;
    if (uniforms.some(({ name }) => name === "u_marks")) {
      this.trails = this.flock.trails(step.instances, step.count / 2 - 1);
      marks = { size: [step.instances, MARKS], data: this.trails.marks };
    }
    for (const [unit, texture] of Object.entries(step.textures)) {
      gl.activeTexture(gl.TEXTURE0 + Number(unit));
      resources.bindTexture(texture, unit === "0" ? marks : undefined);
    }
    for (const { name, type, location } of uniforms) {
      const ending = SETTERS.get(type) ?? "1iv", value = this.uniform(step, name, ending.endsWith("fv"));
      if (value) gl[`uniform${ending}`](location, ...(ending.startsWith("Matrix") ? [false] : []), value);
    }
    for (const location of this.enabled.splice(0)) gl.disableVertexAttribArray(location);
    for (const { name, location } of attributes) {
      if (step.attributes[name]) this.feed(location, name, step.attributes[name], rows);
    }
  }

  feed(location, name, [source, dtype, size, normalized, offset, stride, divisor], rows) {
    const { gl, resources, flock } = this;
    if (source === "flock") {
      const width = this.flight.widths[name.replace(/_before$/, "")];
      const values = rows ? gather(flock.column(name), width, rows) : flock.column(name);
      resources.bindBuffer(gl.ARRAY_BUFFER, rows ? `picked ${name}` : name, values);
      gl.vertexAttribPointer(location, width, gl.FLOAT, false, 0, 0);
    } else {
      resources.bindBuffer(gl.ARRAY_BUFFER, source);
      gl.vertexAttribPointer(location, size, gl[NUMBERS[dtype]], normalized, stride, offset);
    }
    gl.vertexAttribDivisor(location, divisor);
    gl.enableVertexAttribArray(location);
    this.enabled.push(location);
  }

  // A `smooth` one that the frame's steps share is blended with the last frame's.
  uniform(step, name, smooth) {
    if (!this.flock) return step.uniforms[name];
    const { frame, last, lag } = this.flock, own = step.uniforms[name];
    let value = own ?? frame.uniforms[name];
    const earlier = last.uniforms[name];
    if (smooth && value && !own && earlier?.length === value.length) value = mix(value, earlier, lag);
    return value && FOLLOWING[name] ? FOLLOWING[name](this, value) : value;
  }
}
