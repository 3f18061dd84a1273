#!/usr/bin/env node
// Package managers link a bin only if it exists, which in a fresh checkout dist/ does not.
import "../dist/cli.js";
