import { type Browser, chromium } from "playwright-core";

export const CHROMIUM = process.env.YEANAY_TEST_CHROMIUM ?? "/usr/bin/chromium";

export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: CHROMIUM });
}
