"""Makes every shipped weight file. Imports the package, never the reverse."""
