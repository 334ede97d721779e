"""Trains CMAPpro's three predictors."""
