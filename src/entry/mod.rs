//! The backends' entry points: conversion only.
