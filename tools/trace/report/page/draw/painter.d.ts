// Every figure is drawn through this, so the one on the screen and the one saved are the same.

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Pen {
  stroke?: string;
  fill?: string;
  width?: number;
  dash?: number[];
}

interface TextLook {
  align?: 'start' | 'middle' | 'end';
  fill?: string;
  size?: number;
  bold?: boolean;
  angle?: number;  // in degrees, clockwise
}

interface Painter {
  rect(box: Box, fill: string): void;
  path(svgPath: string, pen: Pen): void;
  // `y` is the middle of the line.
  text(text: string, x: number, y: number, look?: TextLook): void;
  // Equal columns, in which the layers pile up from the bottom; a value of 1 fills the box. A
  // column that has anything is at least `least` pixels high.
  stack(box: Box, layers: { colour: string, values: ArrayLike<number> }[], least?: number): void;
  clip(box: Box, paint: () => void): void;
}

interface Scene {
  height: number;
  paint(painter: Painter): void;
}
