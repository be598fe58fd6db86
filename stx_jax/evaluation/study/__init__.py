"""Lin et al.'s user study (appendix A): a blind page for raters, and the tally of their answers."""
