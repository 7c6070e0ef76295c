// How a relay's files go over the wire.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';

import { bounded, server } from './rig.mjs';

test('files are compressed as far as the request allows, and not sent twice', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const fetchRaw = async (path, headers = {}) => {
    const [response] = await once(get(`http://${address}/${path}`, { headers }), 'response');
    return { status: response.statusCode, headers: response.headers, coding: response.headers['content-encoding'], body: await buffer(response) };
  };
  const { module } = JSON.parse((await fetchRaw('games.json')).body).find(({ name }) => name === 'minimal');
  for (const path of ['phalanx/source.js', `modules/${module}.wasm`]) {
    const [plain, first] = [await fetchRaw(path), await fetchRaw(path, { 'accept-encoding': 'gzip, br' })];
    let later = first;
    while (later.coding === 'gzip') later = await fetchRaw(path, { 'accept-encoding': 'gzip, br' });
    assert.deepEqual([plain.coding, first.coding, later.coding, later.headers.vary], [undefined, 'gzip', 'br', 'accept-encoding, origin']);
    assert.ok(gunzipSync(first.body).equals(plain.body) && brotliDecompressSync(later.body).equals(plain.body));
    assert.ok(later.body.length < first.body.length && first.body.length < plain.body.length / 2);
    assert.equal((await fetchRaw(path, { 'accept-encoding': 'br;q=0, gzip' })).coding, 'gzip');

    const [same, other] = [await fetchRaw(path, { 'if-none-match': later.headers.etag }), await fetchRaw(path, { 'if-none-match': 'W/"0"' })];
    assert.deepEqual([same.status, same.body.length, other.status], [304, 0, 200]);
  }
});
