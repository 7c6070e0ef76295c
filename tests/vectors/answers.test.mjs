import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import test from "node:test";

import { answers } from "./answers.mjs";

test("the checked-in answers are what the independent script works out", async () => {
  const file = await readFile(new URL("../../tools/inspect/vectors/answers.txt", import.meta.url), "utf8");
  assert.deepEqual(file.split(/\r?\n/), answers().split("\n"));
});
