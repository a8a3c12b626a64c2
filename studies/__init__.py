"""What is done with the core: experiments, fits, priors, claims and audits."""
