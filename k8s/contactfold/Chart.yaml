apiVersion: v2
name: contactfold
description: Predicts which residues of a protein touch, and folds the protein from that
type: application
version: 0.4.0
appVersion: "0.4.0"
kubeVersion: ">=1.29.0-0"
