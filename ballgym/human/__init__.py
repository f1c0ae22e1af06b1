"""Human data: bundled, downloaded, and users' own."""
