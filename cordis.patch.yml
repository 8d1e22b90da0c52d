# To configure the plugin, override a row by its id in your profile's cordis.patch.yml (docs/configuration.md).
- insert:
    # Only carries an override that was written for dsh-omp-retry to the row below.
    - id: omp-rate-limit-retry
      name: dsh-rideout/omp-row

    - id: model-auto-retry
      name: dsh-rideout
