// The WebGL2 painter: one instanced call for the ground, and one for all sprites.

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
const WHOLE = new Float32Array([0, 0, 1, 1, 0, 1, 0, 1]);

/**
 * Gives nothing if the browser has no WebGL2, or only a software one, which is slower than Canvas 2D.
 * @param {HTMLCanvasElement} canvas @param {Pictures} pictures @param {boolean} evenSlow @returns {Painter | undefined}
 */
export function webglPainter(canvas, { atlas, ground, size, sea }, evenSlow) {
  const gl = canvas.getContext('webgl2', { alpha: false, antialias: false, depth: false, failIfMajorPerformanceCaveat: !evenSlow });
  if (!gl || gl.getParameter(gl.MAX_TEXTURE_SIZE) < Math.max(atlas.picture.height, ground.width, ground.height)) return;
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

  // Each sheet takes two texture units: its picture, and its table of sprites.
  const sheets = [{ picture: ground, table: new Float32Array([0, 0, ground.width, ground.height, 0, 0, size.x, size.y]) }, atlas];
  const texture = (/** @type {number} */ unit) => (gl.activeTexture(gl.TEXTURE0 + unit), gl.bindTexture(gl.TEXTURE_2D, gl.createTexture()));
  const set = (/** @type {number} */ name, /** @type {number} */ value) => gl.texParameteri(gl.TEXTURE_2D, name, value);
  sheets.forEach((sheet, n) => {
    texture(2 * n);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, sheet.picture);
    set(gl.TEXTURE_MAX_LEVEL, 4);
    gl.generateMipmap(gl.TEXTURE_2D);
    set(gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
    texture(2 * n + 1);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, false);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, 2, sheet.table.length / 8, 0, gl.RGBA, gl.FLOAT, sheet.table);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) set(filter, gl.NEAREST);
  });

  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  for (const input of [0, 1]) {
    gl.enableVertexAttribArray(input);
    gl.vertexAttribPointer(input, 4, gl.FLOAT, false, 4 * STRIDE, 16 * input);
    gl.vertexAttribDivisor(input, 1);
  }
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  gl.clearColor(sea[0] / 255, sea[1] / 255, sea[2] / 255, 1);

  return (batch, { x, y, scale, width, height }) => {
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.uniform4f(view, x, y, (2 * scale) / width, (-2 * scale) / height);
    [WHOLE, batch.data.subarray(0, batch.count * STRIDE)].forEach((sprites, sheet) => {
      gl.uniform1i(picture, 2 * sheet);
      gl.uniform1i(table, 2 * sheet + 1);
      gl.bufferData(gl.ARRAY_BUFFER, sprites, gl.STREAM_DRAW);
      gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, sprites.length / STRIDE);
    });
  };
}
