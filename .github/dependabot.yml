version: 2
updates:
  - package-ecosystem: pip
    directories: [/, /setup]
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      # requirements.txt is installed as it stands, so its pins have to move together.
      python:
        patterns: ["*"]
  - package-ecosystem: docker
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
  - package-ecosystem: github-actions
    directories: [/, /setup]
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
