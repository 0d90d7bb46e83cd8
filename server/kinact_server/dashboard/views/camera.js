// @ts-nocheck
// A camera that orbits the people in view. From the front it shows them as a mirror would.

const HOME = { yaw: 0.3, pitch: 0.16 };
const DISTANCE = 4.5; // metres
const EASE = 0.06; // per picture

export class Camera {
  yaw = HOME.yaw;
  pitch = HOME.pitch;
  target = null; // {x, z, floor, width, height}, in metres

  turn(yaw, pitch) {
    this.yaw += yaw;
    this.pitch = Math.min(Math.max(this.pitch + pitch, -0.3), 1.45);
  }

  home() {
    Object.assign(this, HOME);
  }

  /** Ease towards framing `bodies`, each a list of points. A stray joint does not move it. */
  follow(bodies) {
    if (!bodies.length) return;
    const ranked = (points, axis, share) =>
      points.map((point) => point[axis]).sort((a, b) => a - b)[Math.floor(share * points.length)];
    const [xs, zs] = [0, 2].map((axis) => bodies.map((points) => ranked(points, axis, 0.5)));
    const span = (values) => Math.max(...values) - Math.min(...values);
    const middle = (values) => Math.min(...values) + span(values) / 2;
    const wanted = {
      x: middle(xs),
      z: middle(zs),
      floor: Math.min(...bodies.map((points) => ranked(points, 1, 0.04))) - 0.02,
      width: Math.hypot(span(xs), span(zs)) + 1.7,
      height: 2.2 + 0.25 * span(zs),
    };
    const far = !this.target || Math.hypot(wanted.x - this.target.x, wanted.z - this.target.z) > 2;
    for (const key in far ? {} : wanted) wanted[key] = this.target[key] + EASE * (wanted[key] - this.target[key]);
    this.target = wanted;
  }

  /** A function from a point in metres to [x, y, pixels per metre there]. */
  projection(width, height) {
    const target = this.target ?? { x: 0, z: 0, floor: 0, width: 1.7, height: 2.2 };
    const zoom = Math.min(width / target.width, height / target.height);
    const distance = Math.max(DISTANCE, 1.5 * target.width);
    const [cosYaw, sinYaw] = [Math.cos(this.yaw), Math.sin(this.yaw)];
    const [cosPitch, sinPitch] = [Math.cos(this.pitch), Math.sin(this.pitch)];
    return ([x, y, z]) => {
      const [dx, dy, dz] = [x - target.x, y - target.floor - 0.84, z - target.z];
      const [across, along] = [cosYaw * dx - sinYaw * dz, sinYaw * dx + cosYaw * dz];
      const depth = Math.max(distance + cosPitch * along - sinPitch * dy, 0.5);
      const scale = (zoom * distance) / depth;
      return [width / 2 + scale * across, height / 2 - scale * (cosPitch * dy + sinPitch * along), scale];
    };
  }
}
