"""Speed against peers, and statistical studies."""
