// WebGL's programs, buffers, textures and framebuffers, each made when it is first needed.

const CHANNELS = ["R", "RG", "RGB", "RGBA"];
const TEXELS = {
  f1: ["8", "UNSIGNED_BYTE", Uint8Array],
  f2: ["16F", "HALF_FLOAT", Uint16Array],
  f4: ["32F", "FLOAT", Float32Array],
  depth: ["", "UNSIGNED_INT"],
  nu2: ["32F", "FLOAT"], // WebGL has no 16-bit fractions, but floats will do for drawing into.
};

function cached(cache, key, make) {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key);
}

class Resources {
  constructor(gl, flight) {
    Object.assign(this, { gl, flight, programs: new Map(), buffers: new Map() });
    Object.assign(this, { textures: new Map(), framebuffers: new Map() });
    const names = "EXT_color_buffer_float EXT_color_buffer_half_float EXT_float_blend OES_texture_float_linear";
    [, , this.blendsFloats, this.filtersFloats] = names.split(" ").map((name) => gl.getExtension(name));
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
  }

  program(index) {
    return cached(this.programs, index, () => {
      const { gl } = this, program = gl.createProgram();
      for (const stage of ["vertex", "fragment"]) {
        const shader = gl.createShader(gl[`${stage.toUpperCase()}_SHADER`]);
        gl.shaderSource(shader, document.querySelectorAll(`[type$=x-${stage}]`)[index].textContent);
        gl.compileShader(shader);
        gl.attachShader(program, shader);
      }
      gl.linkProgram(program);
      if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
        const logs = gl.getAttachedShaders(program).map((each) => gl.getShaderInfoLog(each));
        throw new Error(logs.join("") || gl.getProgramInfoLog(program));
      }
      const active = (kind, describe, locate) =>
        Array.from({ length: gl.getProgramParameter(program, kind) }, (_, i) => {
          const { name, type } = describe.call(gl, program, i);
          return { name: name.replace("[0]", ""), type, location: locate.call(gl, program, name) };
        });
      const uniforms = active(gl.ACTIVE_UNIFORMS, gl.getActiveUniform, gl.getUniformLocation);
      const attributes = active(gl.ACTIVE_ATTRIBUTES, gl.getActiveAttrib, gl.getAttribLocation);
      return { program, uniforms, attributes: attributes.filter((each) => each.location >= 0) };
    });
  }

  // Binds an asset's buffer, or else the one of a name, filled with `data` if that is new.
  bindBuffer(kind, key, data = this.flight.assets[key]) {
    const { gl } = this, held = cached(this.buffers, `${kind} ${key}`, () => ({ buffer: gl.createBuffer() }));
    gl.bindBuffer(kind, held.buffer);
    if (data !== undefined && data !== held.data) {
      gl.bufferData(kind, (held.data = data), typeof key === "number" ? gl.STATIC_DRAW : gl.DYNAMIC_DRAW);
    }
    return held.buffer;
  }

  // Binds a texture to the active unit. `own` is the size and data of one that the page fills.
  bindTexture(index, own) {
    const { gl } = this, entry = this.flight.textures[index];
    const size = own?.size ?? entry.size ?? [gl.drawingBufferWidth, gl.drawingBufferHeight];
    const kind = size.length === 3 ? gl.TEXTURE_3D : gl.TEXTURE_2D;
    const held = cached(this.textures, index, () => ({ texture: gl.createTexture() }));
    gl.bindTexture(kind, held.texture);
    if (own || String(size) !== String(held.size)) {
      held.size = size;
      this.fillTexture(kind, entry, size, own?.data ?? this.flight.assets[entry.data]);
    } else if (held.drawnInto && entry.filter[0] > gl.LINEAR) {
      gl.generateMipmap(kind);
    }
    held.drawnInto = false;
    return held;
  }

  fillTexture(kind, { components, dtype, filter, repeat, number }, size, data) {
    const { gl } = this, channels = CHANNELS[components - 1];
    let [bits, type, Type] = TEXELS[dtype];
    // Many phones can filter and blend only half floats.
    const whole = number === undefined ? this.filtersFloats || filter[1] === gl.NEAREST : this.blendsFloats;
    if (bits === "32F" && !whole) bits = "16F";
    const named = dtype === "depth" ? ["DEPTH_COMPONENT24", "DEPTH_COMPONENT"] : [channels + bits, channels];
    const [stored, given] = named.map((name) => gl[name === "R" ? "RED" : name]);
    gl[`texImage${size.length}D`](kind, 0, stored, ...size, 0, given, gl[type], data ? viewAs(Type, data) : null);
    if (dtype === "depth") gl.texParameteri(kind, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    gl.texParameteri(kind, gl.TEXTURE_MIN_FILTER, filter[0]);
    gl.texParameteri(kind, gl.TEXTURE_MAG_FILTER, filter[1]);
    [..."STR"].forEach((axis, i) => {
      gl.texParameteri(kind, gl[`TEXTURE_WRAP_${axis}`], repeat[i] ? gl.REPEAT : gl.CLAMP_TO_EDGE);
    });
    if (filter[0] > gl.LINEAR) gl.generateMipmap(kind);
  }

  // Sends what is drawn next to the whole of a target, or with null to the canvas.
  bindTarget(index) {
    const { gl } = this;
    if (index === null) {
      gl.bindFramebuffer(gl.FRAMEBUFFER, null);
      return gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    }
    const target = this.flight.targets[index], image = this.bindTexture(target.texture);
    const held = cached(this.framebuffers, index, () => ({
      framebuffer: gl.createFramebuffer(),
      depths: target.depths && gl.createRenderbuffer(),
    }));
    gl.bindFramebuffer(gl.FRAMEBUFFER, held.framebuffer);
    if (held.size !== image.size) {
      held.size = image.size;
      const depth = this.flight.textures[target.texture].dtype === "depth";
      const attachment = depth ? gl.DEPTH_ATTACHMENT : gl.COLOR_ATTACHMENT0;
      gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, image.texture, 0);
      if (held.depths) {
        gl.bindRenderbuffer(gl.RENDERBUFFER, held.depths);
        gl.renderbufferStorage(gl.RENDERBUFFER, gl.DEPTH_COMPONENT24, ...held.size);
        gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.RENDERBUFFER, held.depths);
      }
    }
    image.drawnInto = true;
    gl.viewport(0, 0, ...held.size);
  }
}
