// What the painters share of Painter.stack.

/** For each column, the pixels of height that a value of 1 gets. */
export function columnScales(layers, height, least) {
  const scales = new Float64Array(layers[0].values.length);
  for (const { values } of layers) {
    for (let at = 0; at < scales.length; at++) scales[at] += values[at];
  }
  for (let at = 0; at < scales.length; at++) {
    const total = scales[at];
    if (total > 0) scales[at] = Math.min(Math.max(total * height, least), height) / total;
  }
  return scales;
}
