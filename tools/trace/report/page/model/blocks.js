// Reads what blocks.cpp writes. A block is decoded when it is first used.

/** @type {Digest} */
export let digest;

const blocks = new Map();

/**
 * A function that calls `make` only the first time.
 * @type {<T>(make: () => T) => () => T}
 */
export function once(make) {
  let value;
  return () => value ??= make();
}

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

async function inflate(bytes) {
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function readVarints(bytes, numbers, areDeltas) {
  let at = 0;
  let last = 0;
  for (let i = 0; i < numbers.length; i++) {
    // Times outgrow the 32 bits that shifts have.
    let byte = bytes[at++];
    const isNegative = byte & 1;
    let size = (byte & 127) >> 1;
    for (let weight = 64; byte > 127; weight *= 128) {
      byte = bytes[at++];
      size += (byte & 127) * weight;
    }
    numbers[i] = last + (isNegative ? -size - 1 : size);
    if (areDeltas) last = numbers[i];
  }
  return numbers;
}

function decode(bytes, { coding, count, bits }) {
  if (coding === 'json') return JSON.parse(new TextDecoder().decode(bytes));
  const numbers = bits === '32' ? new Int32Array(+count) : new Float64Array(+count);
  return readVarints(bytes, numbers, coding === 'deltas');
}

export async function loadBlocks() {
  const scripts = [...document.scripts].filter(script => script.dataset.block);
  await Promise.all(scripts.map(async script => {
    const { block: name, coding, count, bits } = script.dataset;
    const bytes = await inflate(fromBase64(script.text));
    blocks.set(name, once(() => decode(bytes, { coding, count, bits })));
  }));
  digest = blocks.get('digest')();
}

/** Empty if there is no such block. @returns {Int32Array | Float64Array} */
export function column(name) {
  return blocks.get(name)?.() ?? new Int32Array();
}

/** @returns {string[]} */
export function strings(name) {
  return blocks.get(name)();
}
