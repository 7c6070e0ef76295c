// The WebGL2 painter: one instanced call each for the ground, the sprites under the fog, the fog, and those above it.

import { STRIDE } from './batch.js';

/** @import { Painter, Pictures } from './screen.js' */

const VERTEX = `#version 300 es
layout(location = 0) in vec4 place;
layout(location = 1) in vec4 look;
uniform vec4 view;
uniform sampler2D picture;
uniform highp sampler2D table;
out vec2 uv;
out float opacity;
void main() {
  vec4 source = texelFetch(table, ivec2(0, look.z), 0), box = texelFetch(table, ivec2(1, look.z), 0);
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID < 2 ? 1.0 - look.w : 1.0);
  vec2 p = (box.xy + corner * box.zw) * place.zw;
  p = place.xy + p * cos(look.x) + vec2(-p.y, p.x) * sin(look.x);
  gl_Position = vec4((p - view.xy) * view.zw, 0, 1);
  uv = (source.xy + corner * source.zw) / vec2(textureSize(picture, 0));
  opacity = look.y;
}`;
// The bias picks a finer level than the default, which blurs small sprites.
const FRAGMENT = `#version 300 es
precision highp float;
uniform sampler2D picture;
in vec2 uv;
in float opacity;
out vec4 colour;
void main() { colour = texture(picture, uv, -0.6) * opacity; }`;
const [GROUND, SPRITES, MIST] = [0, 1, 2];
const WHOLE = new Float32Array([0, 0, 1, 1, 0, 1, 0, 1]);
/** The fog is drawn this many of its own sides further each way, where its edge goes on. */
const BEYOND = 8;

/**
 * Gives nothing if the browser has no WebGL2, or only a software one, which is slower than Canvas 2D.
 * @param {HTMLCanvasElement} canvas @param {Pictures} pictures @param {boolean} evenSlow @returns {Painter | undefined}
 */
export function webglPainter(canvas, { atlas, ground, size, sea }, evenSlow) {
  const gl = canvas.getContext('webgl2', { alpha: false, antialias: false, depth: false, failIfMajorPerformanceCaveat: !evenSlow });
  if (!gl || gl.getParameter(gl.MAX_TEXTURE_SIZE) < Math.max(atlas.picture.height, ground.canvas.width)) return;
  // Chromium's own software GPU does not count as a caveat.
  const about = gl.getExtension('WEBGL_debug_renderer_info');
  if (!evenSlow && about && /SwiftShader/.test(gl.getParameter(about.UNMASKED_RENDERER_WEBGL))) return;
  const program = gl.createProgram();
  for (const [type, source] of /** @type {const} */ ([[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]])) {
    const shader = gl.createShader(type);
    if (!shader) return;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) return;
  gl.useProgram(program);
  const [view, picture, table] = ['view', 'picture', 'table'].map((name) => gl.getUniformLocation(program, name));

  const set = (/** @type {number} */ name, /** @type {number} */ value) => gl.texParameteri(gl.TEXTURE_2D, name, value);
  /** @param {number} unit Pictures have the even ones. */
  const choose = (unit) => (gl.activeTexture(gl.TEXTURE0 + unit), gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, unit % 2 === 0));
  /** A sheet takes two texture units. @param {number} sheet @param {TexImageSource} picture @param {Float32Array} sprites Its table. */
  const load = (sheet, picture, sprites) => {
    choose(2 * sheet);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, picture);
    set(gl.TEXTURE_MAX_LEVEL, sheet === MIST ? 0 : 4);
    gl.generateMipmap(gl.TEXTURE_2D);
    set(gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
    for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) set(wrap, gl.CLAMP_TO_EDGE);
    choose(2 * sheet + 1);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, 2, sprites.length / 8, 0, gl.RGBA, gl.FLOAT, sprites);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) set(filter, gl.NEAREST);
  };
  /** @param {number} sheet @param {number} x @param {number} y @param {ImageData} image */
  const patch = (sheet, x, y, image) => (choose(2 * sheet), gl.texSubImage2D(gl.TEXTURE_2D, 0, x, y, gl.RGBA, gl.UNSIGNED_BYTE, image));
  /** @param {number} sheet @param {Float32Array} sprites */
  const draw = (sheet, sprites) => {
    gl.uniform1i(picture, 2 * sheet);
    gl.uniform1i(table, 2 * sheet + 1);
    gl.bufferData(gl.ARRAY_BUFFER, sprites, gl.STREAM_DRAW);
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, sprites.length / STRIDE);
  };
  load(GROUND, ground.canvas, Float32Array.of(0, 0, ground.canvas.width, ground.canvas.height, 0, 0, size.x, size.y));
  load(SPRITES, atlas.picture, atlas.table);
  /** That of the mist's texture; 0 before there is one. */
  let version = 0;

  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  for (const input of [0, 1]) {
    gl.enableVertexAttribArray(input);
    gl.vertexAttribPointer(input, 4, gl.FLOAT, false, 4 * STRIDE, 16 * input);
    gl.vertexAttribDivisor(input, 1);
  }
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  gl.clearColor(sea[0] / 255, sea[1] / 255, sea[2] / 255, 1);

  return ({ data, count, standing }, { x, y, scale, width, height }, mist) => {
    for (const { x, y, image } of ground.patches) patch(GROUND, x, y, image);
    if (ground.patches.length) gl.generateMipmap(gl.TEXTURE_2D);
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.uniform4f(view, x, y, (2 * scale) / width, (-2 * scale) / height);
    draw(GROUND, WHOLE);
    draw(SPRITES, data.subarray(0, standing.to * STRIDE));
    if (mist) {
      const widened = (/** @type {number} */ from, /** @type {number} */ side) => [from - BEYOND * side, (2 * BEYOND + 1) * side].flatMap((value) => [value, value]);
      if (!version) load(MIST, mist.image, Float32Array.of(...widened(0, mist.image.width), ...widened(mist.from, mist.span)));
      else if (version !== mist.version) patch(MIST, 0, 0, mist.image);
      version = mist.version;
      draw(MIST, WHOLE);
    }
    draw(SPRITES, data.subarray(standing.to * STRIDE, count * STRIDE));
  };
}
