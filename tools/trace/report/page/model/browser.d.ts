// What browsers have and TypeScript 4.8 does not know of.

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: 'deflate');
}

interface Uint8ArrayConstructor {
  fromBase64?(text: string): Uint8Array;
}
