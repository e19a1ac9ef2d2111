import { type Browser, chromium } from "playwright-core";

export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: process.env.YEANAY_TEST_CHROMIUM ?? "/usr/bin/chromium" });
}
