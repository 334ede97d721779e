"""Makes every published figure."""
