// The browser's camera, and its pictures as JPEG.

const LONGEST_SIDE_PIXELS = 640;
const JPEG_QUALITY = 0.85;
const WISHES = { width: 640, height: 480, frameRate: 30, facingMode: "user" };

/** What to do, by the name of the error that the browser gives. */
const FIXES = new Map([
  [
    "NotAllowedError",
    "The camera was refused. Allow it for this page, by the icon beside the address and in the system's privacy settings, and try again.",
  ],
  ["NotFoundError", "No camera was found. Plug one in, and try again."],
  [
    "NotReadableError",
    "The camera is in use. Close the program or the tab that has it, and try again.",
  ],
]);

/** @typedef {{t: number, jpeg: Uint8Array}} Picture `t` is in seconds */

const canvas = document.createElement("canvas");
const context = /** @type {CanvasRenderingContext2D} */ (
  canvas.getContext("2d", { alpha: false, willReadFrequently: true })
);
let lastT = 0;

/**
 * Plays the camera in `video`, until `signal` turns it off.
 * @param {HTMLVideoElement} video
 * @param {AbortSignal} signal
 * @returns {Promise<AbortSignal>} which is aborted when the camera is off, or is unplugged
 */
export async function openWebcam(video, signal) {
  if (!isSecureContext) {
    throw new Error("A browser gives its camera only to pages on localhost, or with HTTPS.");
  }
  const media = await navigator.mediaDevices.getUserMedia({ video: WISHES }).catch((error) => {
    throw new Error(FIXES.get(error.name) ?? `The camera did not start: ${error.message}`);
  });
  const [track] = media.getVideoTracks();
  if (signal.aborted) track.stop(); // while the browser was still asking
  signal.throwIfAborted();
  signal.addEventListener("abort", () => track.stop());

  const unplugged = new AbortController();
  track.onended = () => unplugged.abort(new Error("The camera was unplugged, or was taken away."));
  video.srcObject = media;
  await video.play();
  return AbortSignal.any([signal, unplugged.signal]);
}

/**
 * The newest picture. It waits for one only if that has been taken already.
 * @param {HTMLVideoElement} video
 * @param {AbortSignal} signal
 * @returns {Promise<Picture>}
 */
export async function takePicture(video, signal) {
  lastT = await nextPictureTime(video, signal);
  const scale = Math.min(1, LONGEST_SIDE_PIXELS / Math.max(video.videoWidth, video.videoHeight));
  canvas.width = Math.round(video.videoWidth * scale);
  canvas.height = Math.round(video.videoHeight * scale);
  context.drawImage(video, 0, 0, canvas.width, canvas.height);
  // `toBlob` waits until the page is idle, which can take longer than the picture lasts.
  const base64 = canvas.toDataURL("image/jpeg", JPEG_QUALITY).split(",")[1];
  return { t: lastT, jpeg: bytesOf(atob(base64)) };
}

/**
 * @param {HTMLVideoElement} video
 * @param {AbortSignal} signal
 * @returns {Promise<number>} in seconds, on the page's clock
 */
function nextPictureTime(video, signal) {
  signal.throwIfAborted();
  const now = () => performance.now() / 1000;
  // A hidden page is told of no new picture. The server's limit then sets the pace.
  if (document.hidden || now() - lastT >= 1 / WISHES.frameRate) return Promise.resolve(now());
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      video.cancelVideoFrameCallback(callback);
      resolve(now());
    };
    const callback = video.requestVideoFrameCallback(done);
    const timer = setTimeout(done, 2000 / WISHES.frameRate); // the page may be hidden meanwhile
  });
}

/** @param {string} binary */
function bytesOf(binary) {
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}
