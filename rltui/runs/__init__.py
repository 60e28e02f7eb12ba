"""From recordings to runs, in four stages. Each imports only those before it. See docs/reference/trainings.md.

1. `grouping`: which files lie together? By their places alone, they make a plan.
2. `cutting`: how many launches does a plan hold, and which part of which file is whose?
3. `assembly`: what do the files of one launch say, and what does it mean? That gives a run.
4. `trainings`: which runs, under all the paths, are copies or resumes of one training?

`root` takes the changed files of one path through the first three. `snapshot` has what goes in and comes out.
"""
